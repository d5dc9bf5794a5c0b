from langchain_core.messages import messages_to_dict
from langchain_openai import ChatOpenAI
from langgraph.prebuilt import create_react_agent
from openinference.instrumentation.langchain import LangChainInstrumentor
from shop import get_order, provider, refund, save

LangChainInstrumentor().instrument(tracer_provider=provider)


def respond(prompt):
    graph = create_react_agent(ChatOpenAI(model="scripted"), [get_order, refund])
    messages = graph.invoke({"messages": [("user", prompt)]})["messages"]
    save(messages_to_dict(messages))
    return messages[-1].text
