"""Which of the messages in hand are earlier turns that a client has sent again. The service says which it holds."""

from collections.abc import Sequence

from agent_framework import Message


def resent_in_inputs(inputs: Sequence[Message]) -> int:
    """Those up to the last answer or tool result. A run's last input is always new, and so is a lone question."""
    roles = [message.role for message in inputs[:-1]]
    if "assistant" not in roles:
        return 0
    return max(number for number, role in enumerate(roles, 1) if role in ("assistant", "tool"))


def resent_in_turns(messages: Sequence[Message]) -> int:
    """Where outputs follow the inputs, the inputs end with the last message of the user's."""
    inputs = max((number for number, message in enumerate(messages, 1) if message.role == "user"), default=0)
    return resent_in_inputs(messages[:inputs])
