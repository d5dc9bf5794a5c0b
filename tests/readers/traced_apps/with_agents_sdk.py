from agents import Agent, Runner, function_tool, set_trace_processors
from opentelemetry.instrumentation.openai_agents import OpenAIAgentsInstrumentor
from shop import get_order, provider, refund, save

# The default processor would send the traces to OpenAI.
set_trace_processors([])
OpenAIAgentsInstrumentor().instrument(tracer_provider=provider)


async def respond(prompt):
    agent = Agent(name="desk", model="scripted", tools=[function_tool(get_order), function_tool(refund)])
    result = await Runner.run(agent, prompt)
    save(result.to_input_list())
    return result.final_output
