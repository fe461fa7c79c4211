"""Whether fine-tuning helped."""

from sarcasm_suite._utils.json_types import JsonObject
from sarcasm_suite._utils.notices import count, log
from sarcasm_suite.core import PredictorOptions, TaskModule
from sarcasm_suite.data.datamodules import RecordDataModule
from sarcasm_suite.errors import SarcasmError
from sarcasm_suite.metrics import Scores

_FEW = 50  # validation records, under which a difference of some points is noise


def starting_point(
    model: TaskModule,
    source: TaskModule,
    data: RecordDataModule,
    name: str,
    running: PredictorOptions,
) -> JsonObject | None:
    """The score of the model that is fine-tuned, on the new validation records. None if it does another job."""
    gold = model.records(data, "val")
    if source.tasks != model.tasks:
        return None
    predictor = source.predictor(**running)
    if hasattr(predictor, "min_score"):
        predictor.min_score = 0.0  # AP needs every box
    scores: Scores = {}
    try:
        predictions = predictor.predict(gold)
        for metric in model.metrics(gold):
            metric.update(predictions, gold)
            scores |= metric.compute()
    except SarcasmError as error:
        log.warning(f"{name} can't be scored on this data, so there is no score from before fine-tuning. {error}")
        return None
    finally:
        source.cpu()
    log.info(f"Before fine-tuning: validation score {model.headline(scores):.2f}")
    return {"model": name, "score": model.headline(scores), "records": len(gold)}


def compare(start: JsonObject, score: float) -> bool:
    """Say how the run compares with its start, and return whether it is worse."""
    told = f"Validation score on {count(start['records'], 'record')}: {start['score']:.2f} before, {score:.2f} after."
    if start["records"] < _FEW:
        told += " So few records can't show a gain."
    if is_worse := score < start["score"] - 1e-6:
        told += f" This run is worse than {start['model']}, so it is used only where you name it."
    log.warning(told)
    return is_worse
