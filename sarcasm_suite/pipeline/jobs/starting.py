"""From a plan to a job that answers by it."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

from sarcasm_suite.core import Streaming
from sarcasm_suite.pipeline.jobs.batches import ThisProcess
from sarcasm_suite.pipeline.jobs.job import Job, Outline
from sarcasm_suite.pipeline.jobs.kept import KeptAnswers
from sarcasm_suite.pipeline.jobs.plans import Plan
from sarcasm_suite.pipeline.jobs.workers import Workers


@contextmanager
def start_job(plan: Plan, workers: Workers | None = None, kept: KeptAnswers | None = None) -> Iterator[Streaming]:
    """Yield what answers by this plan. A local cluster lasts as long as the block.

    The plan is opened here even for a cluster, so that a mistake in it is found, and its notices are given, once.

    Args:
        plan: The models.
        workers: Where they run, if not in this process.
        kept: Where answers are kept and looked for, if anywhere.

    Raises:
        SarcasmError: A model can't be loaded, or the cluster can't be used.
    """
    least_batch = max(plan.loading.get("batch_size") or 1, (plan.loading.get("llm") or {}).get("concurrency", 1))
    if workers is None and kept is None:  # a job all the same, since that shows the progress of explaining
        model = plan.open()
        yield Job(Outline.of(model), ThisProcess(model), None, "", least_batch)
        return
    sent = plan.for_workers() if workers else plan
    if workers and workers.scheduler:  # the device and the memory are the workers'
        model = plan.on("auto").open(copies=0)
    else:
        model = plan.open(copies=workers.devices if workers else 1)
    outline, setup = Outline.of(model), plan.setup(model)
    identity = plan.identity(setup)
    if workers is None:
        yield Job(outline, ThisProcess(model), kept, identity, least_batch)
        return

    from sarcasm_suite.pipeline.jobs.cluster import open_cluster  # Dask is an extra

    del model
    gc.collect()
    with open_cluster(workers, sent, setup) as cluster:
        yield Job(outline, cluster, kept, identity, least_batch)
