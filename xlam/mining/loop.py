"""The training loop. Each step's randomness follows from its number, so a resumed run is exact."""

import json
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor, nn

from xlam.account import progress, tell
from xlam.errors import XlamError
from xlam.files import output_path
from xlam.mining.config import Scores
from xlam.mining.layers import computing_in
from xlam.mining.network import Network

SAVE_EVERY_SECONDS = 120
WARM_UP = 0.06

Weights = dict[str, Tensor]


@dataclass
class Course:
    """One run of the loop: what learns, from what, and how an epoch is judged."""

    name: str
    parameters: dict[str, nn.Parameter]
    epochs: int
    rate: float
    clip: float
    batches: Callable[[np.random.Generator], list[Any]]
    """An epoch's batches."""
    losses: Callable[[Any], Iterable[Tensor]]
    """A batch's loss, in parts that each fit in memory."""
    score: Callable[[], Scores] | None


class Outcome(NamedTuple):
    weights: Weights
    """Those of the best epoch, or without scores of the last."""
    history: list[Scores]
    best: int


def merit(scores: Scores) -> float:
    return float(np.mean([value for name, value in scores.items() if name != "loss"] or [0]))


def fit(network: Network, course: Course, seed: int, checkpoint: Path) -> Outcome:
    """Train, or go on from the checkpoint."""
    settings, device, parameters = network.settings, network.device, course.parameters
    encoder = [value for name, value in parameters.items() if name.startswith("bert.")]
    heads = [value for name, value in parameters.items() if not name.startswith("bert.")]
    rates = [settings.encoder_rate, course.rate]
    optimizer = torch.optim.AdamW([{"params": encoder}, {"params": heads}], weight_decay=0.01, fused=True)
    state: dict[str, Any] = {"epoch": 0, "step": 0, "loss": 0.0, "history": [], "best": 0, "scaler": {}}
    kept: dict[str, Weights] = {"best": {}, "mean": {}}
    if checkpoint.exists():
        state = _restore(checkpoint, kept, parameters, optimizer)
        tell(f"{course.name}: going on after {state['epoch']} epochs and {state['step']} steps.")
    scaler = torch.amp.GradScaler(device, enabled=network.dtype == torch.float16)
    if state["scaler"]:
        scaler.load_state_dict(state["scaler"])
    saved = time.monotonic()

    def save_if_due(due: bool = False) -> None:
        nonlocal saved
        if due or time.monotonic() - saved >= SAVE_EVERY_SECONDS:
            _save(checkpoint, state | {"scaler": scaler.state_dict()}, kept, parameters, optimizer)
            saved = time.monotonic()

    def is_finished() -> bool:
        stale = state["epoch"] - 1 - state["best"]
        return state["epoch"] >= course.epochs or stale >= (settings.patience or course.epochs)

    while not is_finished():
        epoch = state["epoch"]
        batches = course.batches(np.random.default_rng([seed, epoch]))
        network.train()
        title = f"{course.name}, epoch {epoch + 1} of {course.epochs}"
        with progress(title, len(batches) - state["step"]) as advance:
            for step in range(state["step"], len(batches)):
                torch.manual_seed(int(np.random.default_rng([seed, epoch, step, 1]).integers(2**62)))
                done = (epoch + (step + 0.5) / len(batches)) / course.epochs
                share = min(done / WARM_UP, (1 - done) / (1 - WARM_UP)) if settings.decay else 1
                for group, rate in zip(optimizer.param_groups, rates, strict=True):
                    group["lr"] = rate * share
                with computing_in(network.dtype, device):
                    for loss in course.losses(batches[step]):
                        with computing_in(torch.float32, device):
                            scaler.scale(loss).backward()
                        state["loss"] += loss.item() / len(batches)
                if not np.isfinite(state["loss"]):
                    raise XlamError(
                        f"{title}: the loss is no longer a number. Lower `rate` or `encoder_rate`."
                    )
                scaler.unscale_(optimizer)
                nn.utils.clip_grad_norm_(parameters.values(), course.clip, foreach=True)
                scaler.step(optimizer)
                scaler.update()
                optimizer.zero_grad()
                if epoch and done >= (settings.average_from or 1):
                    state["averaged"] = state.get("averaged", 0) + 1
                    _add_to_mean(kept["mean"], parameters, state["averaged"])
                state["step"] = step + 1
                save_if_due()
                advance(1)
        _swap(kept["mean"], parameters)
        scores = {"loss": state["loss"], **(course.score() if course.score else {})}
        tell(f"{title}: " + ", ".join(f"{name} {value:.3f}" for name, value in scores.items()))
        if not state["history"] or merit(scores) >= merit(state["history"][state["best"]]):
            state["best"] = epoch
            kept["best"] = {name: value.detach().to("cpu", copy=True) for name, value in parameters.items()}
        _swap(kept["mean"], parameters)
        state.update(epoch=epoch + 1, step=0, loss=0.0, history=[*state["history"], scores])
        if is_finished():
            optimizer.state.clear()
            kept["mean"] = {}
        save_if_due(is_finished())
    return Outcome(kept["best"], state["history"], state["best"])


def _add_to_mean(mean: Weights, parameters: dict[str, nn.Parameter], number: int) -> None:
    for name, parameter in parameters.items():
        if number == 1:
            mean[name] = parameter.detach().clone()
        mean[name].lerp_(parameter.detach(), 1 / number)


def _swap(weights: Weights, parameters: dict[str, nn.Parameter]) -> None:
    """In place, since cuDNN keeps a recurrent layer's weights in one buffer."""
    for name, value in weights.items():
        weights[name] = parameters[name].detach().clone()
        parameters[name].data.copy_(value)


def _save(
    path: Path,
    state: dict[str, Any],
    kept: dict[str, Weights],
    parameters: dict[str, nn.Parameter],
    optimizer: Any,
) -> None:
    tensors = {f"{kind}/{name}": value for kind, own in kept.items() for name, value in own.items()}
    for name, parameter in parameters.items():
        tensors[f"now/{name}"] = parameter.detach()
        tensors |= {f"{key}/{name}": value for key, value in optimizer.state.get(parameter, {}).items()}
    with output_path(path) as temporary:
        try:
            save_file(tensors, temporary, {"state": json.dumps(state)})
        except SafetensorError as error:
            raise XlamError(f"Cannot write {path}: {error}. Free some space, and run this again.") from None


def _restore(
    path: Path, kept: dict[str, Weights], parameters: dict[str, nn.Parameter], optimizer: Any
) -> dict[str, Any]:
    try:
        with safe_open(path, "pt") as file:
            for key in file.keys():  # noqa: SIM118
                (kind, name), value = key.split("/", 1), file.get_tensor(key).clone()
                if kind in kept:
                    kept[kind][name] = value if kind == "best" else value.to(parameters[name].device)
                elif kind == "now":
                    parameters[name].data.copy_(value)
                else:
                    optimizer.state[parameters[name]][kind] = value.to(parameters[name].device)
            return json.loads(file.metadata()["state"])
    except SafetensorError as error:
        raise XlamError(f"The checkpoint {path} is damaged ({error}). Delete it to start again.") from None
