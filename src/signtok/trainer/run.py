"""One function runs any training: lock, plan, checkpoint, resume and save."""

import time
from collections.abc import Callable
from typing import Any

from signtok.core import log
from signtok.core.messages import duration_text
from signtok.runtime.devices import choose_device, cpu_threads
from signtok.trainer.curves import save_curves
from signtok.trainer.distributed import distributed_context, init_distributed
from signtok.trainer.loop import saved_status
from signtok.trainer.members import Member, train_members
from signtok.trainer.task import Task
from signtok.trainer.workspace import Workspace


def run_training(workspace: Workspace, device: str, prepare: Callable[[], Task]) -> dict[str, Any]:
    """`prepare` reads the data. Returns what the last task's `save` does, with `resumed_from_step`.

    Under torchrun, only the main process has a result.
    """
    workspace.check()
    init_distributed(choose_device(device))
    with distributed_context().main_process_first():
        following: Task | None = prepare()
    began, resumed_from_step = time.monotonic(), 0
    with workspace.locked():
        while following:
            task, stage = following, workspace.stage(following.stage)
            with cpu_threads(task.threads()):
                plan = stage.plan(*task.identity(), task.plan)
                budgets = {Member(stage.folder, number): one for number, one in task.members(plan).items()}
                log.info("%s", task.describe(plan))
                if done := sum(saved_status(member.checkpoint).step for member in budgets):
                    log.info("Going on from step %d of an interrupted run", done)
                resumed_from_step += done
                networks = train_members(task, budgets) if budgets else []
                following = task.following(networks, stage.folder)
        if not distributed_context().is_main_process:
            return {}
        numbers = range(max((1 + one.number for one in budgets), default=0))  # With those of earlier rounds.
        statuses = [saved_status(Member(stage.folder, number).checkpoint) for number in numbers]
        with cpu_threads(task.threads()), workspace.saving() as folder:
            result = task.save(networks, statuses, folder)
            save_curves(folder, {task.name(number): statuses[number].curve for number in numbers})
    took = duration_text(time.monotonic() - began)
    written = "The model and curves.png are" if budgets else "The model is"
    log.info("Fitted in %s. %s in %s", took, written, workspace.model_folder)
    return result | {"resumed_from_step": resumed_from_step}
