"""Stands in for Ollama and for an OpenAI-compatible server, over loopback HTTP."""

import json
import math
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PATHS = {"ollama": "/api/chat", "openai": "/v1/chat/completions"}
PROMPT_TOKENS, ANSWER_TOKENS = 100, 20


@dataclass
class FakeLLM:
    """`answer` is the model's JSON, its raw text, or a function from the user's message to either."""

    provider: str
    answer: object
    url: str = ""
    status: int = 200
    stop: str = "stop"
    api_key: str | None = None
    hangs: bool = False
    refuses_temperature: bool = False
    refuses_schema: bool = False
    longest_prompt: int | None = None  # characters
    parameters: float = 70e9
    trained_context: int = 131_072
    skip_chance: object = None  # a function from the user's message to the chance of SKIP
    installed: list = field(default_factory=lambda: ["fake-ollama:latest"])
    pull_error: str | None = None
    requests: list = field(default_factory=list)
    closing: threading.Event = field(default_factory=threading.Event)

    @property
    def prompts(self):
        return [request["messages"][-1]["content"] for request in self.requests]

    def setting(self, **changes):
        """An item for `ONRECORD_LLMS`."""
        return {"provider": self.provider, "model": f"fake-{self.provider}", "url": self.url} | changes

    def manage(self, path, body):
        """Ollama's answers about its models. A list is streamed, one item to a line."""
        if path == "/api/version":
            return {"version": "0.31.2"}
        if path == "/api/tags":
            return {"models": [{"model": name} for name in self.installed]}
        if path == "/api/show":
            figures = {"general.parameter_count": int(self.parameters), "fake.context_length": self.trained_context}
            return {"model_info": figures}
        layer = {"status": "pulling 1f2e", "total": 2000, "completed": 1000}
        if self.pull_error:
            return [layer, {"error": self.pull_error}]
        self.installed.append(body["model"])
        return [layer, {"status": "success"}]

    def respond(self, path, authorization, body):
        if self.provider == "ollama" and path in ("/api/version", "/api/tags", "/api/show", "/api/pull"):
            return 200, self.manage(path, body)
        if "messages" not in body:
            return 404, {"error": "not found"}
        self.requests.append(body)
        prompt = body["messages"][-1]["content"]
        if self.hangs:
            self.closing.wait()
        if path != PATHS[self.provider]:
            return 404, {"error": "not found"}
        if self.api_key and authorization != f"Bearer {self.api_key}":
            return 401, {"error": f"Incorrect API key provided: {authorization}"}
        if self.refuses_temperature and "temperature" in body:
            return 400, {"error": {"message": "Unsupported value", "param": "temperature"}}
        if "response_format" in body and (self.refuses_schema or not is_strict(body["response_format"])):
            return 400, {"error": {"message": "Invalid schema", "param": "response_format"}}
        if self.longest_prompt and len(prompt) > self.longest_prompt:
            return 400, {"error": {"message": "Reduce the length of the messages", "code": "context_length_exceeded"}}
        if self.status != 200:
            return self.status, {"error": f"could not process: {prompt}"}
        answer = self.answer(prompt) if callable(self.answer) else self.answer
        message = {"role": "assistant", "content": answer if isinstance(answer, str) else json.dumps(answer)}
        if self.provider == "ollama":
            counts = {"prompt_eval_count": PROMPT_TOKENS, "eval_count": ANSWER_TOKENS}
            if body.get("logprobs") and self.skip_chance:
                skip = {"token": "SK", "logprob": math.log(self.skip_chance(prompt))}
                counts["logprobs"] = [{"token": "The", "logprob": -0.1, "top_logprobs": [skip]}]
            return 200, {"model": body["model"], "message": message, "done": True, "done_reason": self.stop} | counts
        choice = {"index": 0, "message": message, "finish_reason": self.stop}
        return 200, {"choices": [choice], "usage": {"total_tokens": PROMPT_TOKENS + ANSWER_TOKENS}}


def is_strict(response_format):
    """OpenAI's rule: every object requires all of its properties, and allows no others."""
    schema = response_format["json_schema"]["schema"]
    return response_format["json_schema"].get("strict") and all(
        each.get("additionalProperties") is False and set(each["required"]) == set(each["properties"])
        for each in (schema, *schema.get("$defs", {}).values())
    )


@contextmanager
def fake_llm(provider="ollama", answer=None, port=0, **behaviour):
    fake = FakeLLM(provider, {"facts": []} if answer is None else answer, **behaviour)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "{}")
            status, reply = fake.respond(self.path, self.headers["Authorization"], request)
            if fake.closing.is_set():
                return
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write("\n".join(map(json.dumps, reply if isinstance(reply, list) else [reply])).encode())

        do_GET = do_POST

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", port), Handler) as server:
        fake.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield fake
        finally:
            fake.closing.set()
            server.shutdown()
