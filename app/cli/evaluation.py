"""`eval` and `case`."""

from argparse import Namespace
from itertools import count

from cuegraph.ai.connect import default_model
from cuegraph.cli import terminal
from cuegraph.cli.loading import build_assistant, mention_default_model, open_assistant
from cuegraph.cli.progress import bars
from cuegraph.evaluation import case_from_thread, evaluate, load_cases


async def eval(arguments: Namespace) -> int:
    cases = load_cases(arguments.cases)
    async with open_assistant(arguments) as assistant:
        mention_default_model(assistant, arguments)
        settings = assistant.settings
        journal = settings.data / "eval.journal" if settings.data else None
        if journal and arguments.fresh:
            journal.unlink(missing_ok=True)
        with bars() as update:
            done = count(1)
            update("Cases", 0, len(cases))
            report = await evaluate(
                assistant,
                cases,
                journal=journal,
                # Saved replies are reused only with the same model and tools.
                setup=repr((settings.model or default_model(), assistant.tools)),
                concurrency=arguments.concurrency,
                on_verdict=lambda _: update("Cases", next(done), len(cases)),
            )
    if arguments.json:
        terminal.show_json(report.to_json())
    else:
        terminal.show(str(report))
    return 0 if report.passed(arguments.min_right) else 1


async def case(arguments: Namespace) -> int:
    async with build_assistant(arguments) as assistant:
        made = await case_from_thread(assistant, arguments.thread, user=arguments.user)
    terminal.write(f"\n{made.to_yaml()}")  # the file that it is added to may end mid-line
    return 0
