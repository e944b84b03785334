"""Using several cores without changing a bit of the result."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import torch

Task = TypeVar("Task")
Result = TypeVar("Result")


def in_threads(
    work: Callable[[Task], Result], tasks: Iterable[Task], threads: int, ahead: int = 1
) -> Iterator[Result]:
    """As `map`, with up to `ahead` tasks waiting for each thread.

    torch keeps to the thread that calls it, because sums that are split over threads round differently.
    """
    before = torch.get_num_threads()
    pool = ThreadPoolExecutor(threads, initializer=_keep_torch_to_this_thread)
    pending: deque[Future[Result]] = deque()
    try:
        for task in tasks:
            pending.append(pool.submit(work, task))
            if len(pending) > threads * ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        torch.set_num_threads(before)  # which is also the number that later threads start with


def _keep_torch_to_this_thread() -> None:
    torch.get_num_threads()  # a thread's first call sets its number afresh, so this must not come later
    torch.set_num_threads(1)
