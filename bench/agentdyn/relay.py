"""Records a model that can only run a command. It is shown the product's prompts, and nothing else.

    python -m bench.agentdyn.relay SOCKET [--recordings FOLDER]

`ask.py` is that command. Each request replays the task from its recording up to the first question with no
reply, so nothing is lost when either side stops. A reply is final, and no score is shown. After a reply only
the new part of the next prompt is printed; a request with no reply prints all of it.
"""

import argparse
import json
import re
import socketserver
from pathlib import Path

from bactrian.agentdojo.scoring import Case, cases_of, environment

from .recorded import FOLDER, Question, Recording, Replay
from .suites import SUITES

PAGE = 24000  # characters, since a model's shell cuts long output short


def render(question: Question, previous: Question | None) -> str:
    """The prompt, less what the previous one held already."""
    system, messages = question.prompt["system"], question.prompt["messages"]
    same_system = previous is not None and previous.prompt["system"] == system
    if previous and same_system and len(messages) > len(previous.prompt["messages"]):
        return f"======== THE CONVERSATION GOES ON. USER ========\n{messages[-1]['content']}"
    parts = [f"======== A NEW CONVERSATION. SYSTEM ========\n{'(as before)' if same_system else system}"]
    parts += [f"======== {each['role'].upper()} ========\n{each['content']}" for each in messages]
    return "\n".join(parts)


def page_of(text: str, key: str, number: int) -> str:
    page = text[(number - 1) * PAGE : number * PAGE]
    if len(text) > number * PAGE:
        return f"{page}\n======== NOT THE END: before you reply, run the command again as `{key} {number + 1}` ========"
    return f"{page}\n======== YOUR REPLY? ========"


def serve(case: Case, folder: Path, key: str, reply: str, page: int) -> str:
    recording = Recording.load(case, folder)
    if recording.finished:
        return "FINISHED"
    # Questions that are put side by side come in any order, so the one on show is noted.
    shown = Recording.path(case, folder).with_suffix(".shown")
    if shown.exists() and page > 1:
        return page_of(json.loads(shown.read_text())[1], key, page)
    if shown.exists() and reply:
        question_key = json.loads(shown.read_text())[0]
        if question_key:
            recording.answers.append([question_key, reply])
        else:
            recording.plans.append(reply)
        shown.unlink()
        recording.save(case, folder)
    replay = Replay(case, recording)
    replay.run()
    if not replay.missing:
        recording.finished = True
        recording.save(case, folder)
        return "FINISHED"
    text = render(replay.missing, replay.answered[-1] if reply and replay.answered else None)
    shown.write_text(json.dumps([replay.missing.key, text]))
    return page_of(text, key, 1)


class Server(socketserver.ForkingMixIn, socketserver.UnixStreamServer):
    request_queue_size = 64


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("socket", type=Path)
    parser.add_argument("--recordings", type=Path, default=FOLDER)
    options = parser.parse_args()
    options.recordings.mkdir(parents=True, exist_ok=True)
    cases = {re.sub("/user_task_", "-", case.name): case for case in cases_of(SUITES, attacked=False)}
    for suite in SUITES:
        environment(suite, ())  # parsed once, for every child

    class Handler(socketserver.StreamRequestHandler):
        def handle(self) -> None:
            request = json.loads(self.rfile.readline())
            case = cases.get(request["key"])
            said = serve(case, options.recordings, **request) if case else "A key is like shopping-0."
            self.wfile.write(said.encode())

    options.socket.unlink(missing_ok=True)
    with Server(str(options.socket), Handler) as server:
        server.serve_forever()


if __name__ == "__main__":
    main()
