"""A map with its loop, its plan and its outputs, ready to run."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..progress import reporting
from .arguments import checked_arrays, make_plan
from .loops import loop_for
from .templates import Form
from .threads import is_nested


class Map:
    """Takes the arguments of `parallel_map`, and checks them all."""

    def __init__(
        self,
        kernel: Callable[..., Any],
        arrays: tuple[Any, ...],
        workers: int | None,
        schedule: str,
        costs: Any = None,
        out: Any = None,
    ) -> None:
        self.inputs = checked_arrays(arrays)
        self.size = len(self.inputs[0])
        self.loop = loop_for(kernel, Form("map", costs is not None), self.inputs)
        self.loop.check_values(self.inputs, self.size)
        self.plan = make_plan(self.size, self.loop.workers_for(self.size, workers), schedule, costs)
        self._is_one_done = False
        results = self.loop.results
        if out is not None:
            self.outputs = results.checked_outputs(out, self.inputs)
        elif self.size and any(results.dimensions):
            self.outputs = self._outputs_like_first()
        else:
            shapes = [(self.size,) * (1 + dimensions) for dimensions in results.dimensions]
            self.outputs = tuple(map(np.empty, shapes, results.dtypes))

    def run(self) -> Any:
        counted = not is_nested()
        if counted and self._is_one_done:
            reporting.advance()
        self.loop.run(self.plan, self.inputs, self.outputs, counted=counted)
        return self.outputs if self.loop.results.is_tuple else self.outputs[0]

    def _outputs_like_first(self) -> tuple[np.ndarray, ...]:
        """Only a call reveals the shape of the arrays that a kernel returns, so one item is done here."""
        item, results = self.plan.take_first(), self.loop.results
        returned = self.loop.call(self.inputs, item)
        values = returned if results.is_tuple else (returned,)
        outputs = tuple(map(np.empty, [(self.size, *np.shape(value)) for value in values], results.dtypes))
        for output, value in zip(outputs, values, strict=True):
            output[item] = value
        self._is_one_done = True
        return outputs
