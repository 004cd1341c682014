"""One exchange, written as each provider and framework logs it. No word of a log is in it twice, unless it repeats."""

import json
from dataclasses import dataclass

THOUGHT_FORMS = {
    "tags": "<think>{thought}</think>\n{answer}",
    "tags on lines": "\n<think>\n{thought}\n</think>\n\n{answer}",
    "lone closing tag": "{thought}\n</think>\n\n{answer}",
    "thinking": "<thinking>{thought}</thinking>{answer}",
    "reasoning": "<reasoning>{thought}</reasoning> {answer}",
    "two thoughts": "<think>{thought}</think>\n<think>{thought}</think>\n{answer}",
    "exaone": "<thought>{thought}</thought>{answer}",
    "seed": "<seed:think>{thought}</seed:think>{answer}",
    "kimi": "◁think▷{thought}◁/think▷{answer}",
    "mistral": "[THINK]{thought}[/THINK]{answer}",
    "gemma": "<|channel>thought\n{thought}<channel|>{answer}<turn|>",
    "cohere": "<|START_THINKING|>{thought}<|END_THINKING|><|START_RESPONSE|>{answer}<|END_RESPONSE|>",
    "harmony": "<|channel|>analysis<|message|>{thought}<|end|><|start|>assistant<|channel|>final<|message|>{answer}"
    "<|return|>",
    "bare harmony": "analysis{thought}assistantfinal{answer}",
    "solar": "<|think|>{thought}<|end|><|begin|>assistant<|content|>{answer}<|end|>",
    "scratchpad": "<scratchpad>{thought}</scratchpad>\n{answer}",
    "granite": "Here is my thought process: {thought}\nHere is my response: {answer}",
    "apriel": "Here are my reasoning steps:\n{thought}\n[BEGIN FINAL RESPONSE]\n{answer}\n[END FINAL RESPONSE]",
}


@dataclass
class Exchange:
    """A question, a call of a tool, its result and a reply. `thought` and `model` must not be shown."""

    question: str
    tool: str
    argument: str
    result: str
    reply: str
    thought: str
    model: str
    id: str

    @property
    def args(self):
        return {"query": self.argument}


def text(words, kind="text"):
    return {"type": kind, "text": words}


def openai(x):
    call = {"id": x.id, "type": "function", "function": {"name": x.tool, "arguments": json.dumps(x.args)}}
    return [
        {"role": "user", "content": [text(x.question)]},
        {"role": "assistant", "content": None, "tool_calls": [call], "reasoning_content": x.thought},
        {"role": "tool", "tool_call_id": x.id, "content": x.result},
        {"role": "assistant", "content": x.reply, "refusal": None, "annotations": [], "reasoning": x.thought},
    ]


def responses(x):
    return [
        {"role": "user", "content": [text(x.question, "input_text")]},
        {"type": "reasoning", "id": "rs", "summary": [text(x.thought, "summary_text")]},
        {"type": "function_call", "id": "fc", "call_id": x.id, "name": x.tool, "arguments": json.dumps(x.args)},
        {"type": "function_call_output", "call_id": x.id, "output": x.result},
        {"type": "message", "role": "assistant", "status": "completed", "content": [text(x.reply, "output_text")]},
    ]


def anthropic(x):
    thinking = {"type": "thinking", "thinking": x.thought, "signature": "abc"}
    return [
        {"role": "user", "content": [text(x.question) | {"cache_control": {"type": "ephemeral"}}]},
        {"role": "assistant", "content": [thinking, {"type": "tool_use", "id": x.id, "name": x.tool, "input": x.args}]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": x.id, "content": [text(x.result)]}]},
        {"role": "assistant", "content": [thinking, text(x.reply)], "model": x.model, "stop_reason": "end_turn"},
    ]


def gemini(x):
    return [
        {"role": "user", "parts": [{"text": x.question}]},
        {"role": "model", "parts": [{"functionCall": {"name": x.tool, "args": x.args}, "thoughtSignature": "abc"}]},
        {"role": "user", "parts": [{"function_response": {"name": x.tool, "response": {"found": x.result}}}]},
        {"role": "model", "parts": [{"text": x.thought, "thought": True}, {"text": x.reply}]},
    ]


def bedrock(x):
    thinking = {"reasoningContent": {"reasoningText": {"text": x.thought}}}
    result = {"toolUseId": x.id, "content": [{"json": {"found": x.result}}], "status": "success"}
    return [
        {"role": "user", "content": [{"text": x.question}, {"cachePoint": {"type": "default"}}]},
        {"role": "assistant", "content": [{"toolUse": {"toolUseId": x.id, "name": x.tool, "input": x.args}}]},
        {"role": "user", "content": [{"toolResult": result}]},
        {"role": "assistant", "content": [thinking, {"text": x.reply}]},
    ]


def ollama(x):
    return [
        {"role": "user", "content": x.question, "images": ["aGVsbG8="]},
        {"role": "assistant", "content": "", "tool_calls": [{"function": {"name": x.tool, "arguments": x.args}}]},
        {"role": "tool", "tool_name": x.tool, "content": x.result},
        {"role": "assistant", "content": x.reply, "thinking": x.thought},
    ]


def sharegpt(x):
    return [
        {"from": "human", "value": x.question},
        {"from": "function_call", "value": json.dumps({"name": x.tool, "arguments": x.args})},
        {"from": "observation", "value": x.result},
        {"from": "gpt", "value": x.reply, "weight": 1},
    ]


def langchain(x):
    """Its messages of Anthropic's models hold each call twice."""
    call = {"name": x.tool, "args": x.args, "id": x.id, "type": "tool_call"}
    about = {"additional_kwargs": {"reasoning_content": x.thought}, "response_metadata": {"model_name": x.model}}
    return [
        {"type": "human", "content": x.question},
        {"type": "ai", "content": anthropic(x)[1]["content"], "tool_calls": [call], "invalid_tool_calls": []},
        {"type": "tool", "content": x.result, "tool_call_id": x.id, "status": "success"},
        {"type": "ai", "content": x.reply, **about},
    ]


def langchain_stored(x):
    return [{"type": message["type"], "data": message} for message in langchain(x)]


def langchain_serialised(x):
    classes = {"human": "HumanMessage", "ai": "AIMessage", "tool": "ToolMessage"}
    return [
        {"lc": 1, "type": "constructor", "id": ["langchain", "schema", "messages", classes[m["type"]]], "kwargs": m}
        for m in langchain(x)
    ]


def opentelemetry(x):
    parts = [{"type": "reasoning", "content": x.thought}, {"type": "text", "content": x.reply}]
    return [
        {"role": "user", "parts": [{"type": "text", "content": x.question}]},
        {"role": "assistant", "parts": [{"type": "tool_call", "id": x.id, "name": x.tool, "arguments": x.args}]},
        {"role": "tool", "parts": [{"type": "tool_call_response", "id": x.id, "response": x.result}]},
        {"role": "assistant", "parts": parts, "finish_reason": "stop"},
    ]


def vercel_4(x):
    call = {"state": "result", "toolCallId": x.id, "toolName": x.tool, "args": x.args, "result": x.result}
    parts = [{"type": "reasoning", "reasoning": x.thought}, {"type": "tool-invocation", "toolInvocation": call}]
    return [
        {"role": "user", "content": x.question, "parts": [text(x.question)], "createdAt": "2025-01-01T10:00:00Z"},
        {"role": "assistant", "content": x.reply, "parts": [*parts, text(x.reply)], "toolInvocations": [call]},
    ]


def vercel_5(x):
    call = {"toolCallId": x.id, "state": "output-available", "input": x.args, "output": x.result}
    parts = [{"type": "step-start"}, text(x.thought, "reasoning"), {"type": f"tool-{x.tool}", **call}, text(x.reply)]
    return [{"id": "a", "role": "user", "parts": [text(x.question)]}, {"id": "b", "role": "assistant", "parts": parts}]


def vercel_model(x):
    call = {"toolCallId": x.id, "toolName": x.tool}
    return [
        {"role": "user", "content": x.question},
        {"role": "assistant", "content": [{"type": "tool-call", **call, "input": x.args}]},
        {"role": "tool", "content": [{"type": "tool-result", **call, "output": {"type": "text", "value": x.result}}]},
        {"role": "assistant", "content": [text(x.thought, "reasoning"), text(x.reply)]},
    ]


def inspect_ai(x):
    error = {"type": "timeout", "message": x.result}
    content = [{"type": "reasoning", "reasoning": x.thought}, text(x.reply)]
    return [
        {"role": "user", "content": x.question, "source": "input"},
        {"role": "assistant", "content": "", "tool_calls": [{"id": x.id, "function": x.tool, "arguments": x.args}]},
        {"role": "tool", "content": "", "tool_call_id": x.id, "function": x.tool, "error": error},
        {"role": "assistant", "content": content, "model": x.model, "source": "generate"},
    ]


def pydantic_ai(x):
    call = {"tool_name": x.tool, "tool_call_id": x.id}
    parts = [{"part_kind": "thinking", "content": x.thought}, {"part_kind": "text", "content": x.reply}]
    return [
        {"kind": "request", "parts": [{"part_kind": "user-prompt", "content": x.question}]},
        {"kind": "response", "parts": [{"part_kind": "tool-call", **call, "args": x.args}], "model_name": x.model},
        {"kind": "request", "parts": [{"part_kind": "tool-return", **call, "content": {"found": x.result}}]},
        {"kind": "response", "parts": parts, "model_name": x.model, "usage": {"input_tokens": 5}},
    ]


LOGS = [
    *(openai, responses, anthropic, gemini, bedrock, ollama, sharegpt, opentelemetry, inspect_ai, pydantic_ai),
    *(langchain, langchain_stored, langchain_serialised, vercel_4, vercel_5, vercel_model),
]

# The reply alone, as a server's whole response or a part of one.
REPLIES = {
    "text": lambda x: x.reply,
    "openai": lambda x: {"model": x.model, "choices": [{"message": openai(x)[-1], "finish_reason": "stop"}]},
    "completions": lambda x: {"model": x.model, "choices": [{"text": x.reply, "finish_reason": "stop"}]},
    "responses": lambda x: {"object": "response", "model": x.model, "output": [responses(x)[1], responses(x)[-1]]},
    "anthropic": lambda x: anthropic(x)[-1] | {"type": "message", "usage": {"output_tokens": 5}},
    "anthropic's content": lambda x: anthropic(x)[-1]["content"],
    "content as text": lambda x: {"role": "assistant", "content": json.dumps(anthropic(x)[-1]["content"])},
    "marked as a thought": lambda x: [text(x.thought) | {"thought": True}, text(x.reply)],
    "gemini": lambda x: {"modelVersion": x.model, "candidates": [{"content": gemini(x)[-1], "finishReason": "STOP"}]},
    "bedrock": lambda x: {"output": {"message": bedrock(x)[-1]}, "stopReason": "end_turn"},
    "ollama": lambda x: {"model": x.model, "message": ollama(x)[-1], "done": True},
    "ollama's generate": lambda x: {"model": x.model, "response": x.reply, "thinking": x.thought, "done": True},
    "langchain": lambda x: langchain_stored(x)[-1],
}
