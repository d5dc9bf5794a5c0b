import json

from pydantic_ai import Agent, InstrumentationSettings
from shop import get_order, provider, refund, save

Agent.instrument_all(InstrumentationSettings(tracer_provider=provider))


async def respond(prompt):
    result = await Agent("openai-chat:scripted", tools=[get_order, refund]).run(prompt)
    save(json.loads(result.all_messages_json()))
    return result.output
