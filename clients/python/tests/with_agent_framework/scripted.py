import asyncio

from agent_framework import (
    BaseChatClient,
    ChatMiddlewareLayer,
    ChatResponse,
    ChatResponseUpdate,
    Content,
    FunctionInvocationLayer,
    Message,
    ResponseStream,
)


def call(name, call_id="c1", **arguments):
    return Content.from_function_call(call_id, name, arguments=arguments)


class ScriptedClient(FunctionInvocationLayer, ChatMiddlewareLayer, BaseChatClient):
    """Gives its answers in turn, and then "ok". `prompts` holds the messages of each call."""

    def __init__(self, *answers):
        super().__init__(middleware=[])
        self.answers = list(answers)
        self.prompts = []

    def _inner_get_response(self, *, messages, stream, options, **kwargs):
        self.prompts.append(list(messages))
        answer = self.answers.pop(0) if self.answers else Content.from_text("ok")
        contents = answer if isinstance(answer, list) else [answer]

        async def updates():
            yield ChatResponseUpdate(role="assistant", contents=contents)

        if stream:
            return ResponseStream(updates(), finalizer=ChatResponse.from_updates)
        return asyncio.sleep(0, ChatResponse(messages=[Message("assistant", contents)]))


def results_in(response):
    return [each.result for message in response.messages for each in message.contents if each.type == "function_result"]
