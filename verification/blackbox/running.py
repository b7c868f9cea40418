"""One run of a black box on exact inputs, under a watchdog."""

import ctypes
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import jax
import numpy as np

from regretcheck.algorithms.blackbox import called
from regretcheck.bounds.errors import failure
from regretcheck.verification import clock
from regretcheck.verification.budget import REPORT_EVERY
from regretcheck.verification.certifier.machine import Machine
from regretcheck.verification.graph.nodes import ROUND, Node
from regretcheck.verification.graph.numbers import Special, rational
from regretcheck.verification.tracing.values import Value
from regretcheck.verification.witness import Witness

from .recorded import PLAYS, Recorded, leaves

FLOAT32, FLOAT64 = np.dtype("float32"), np.dtype("float64")


class Fault(Exception):
    """What the box did instead of playing. The `cause` is the same on other inputs, and the message may not be."""

    def __init__(self, cause: str, message: str) -> None:
        super().__init__(message)
        self.cause = cause


class NotANumber(BaseException):
    """Something that the box is to be given is no float. The box's own handlers must not catch this."""


@dataclass
class Record:
    """What a run gave. After a `fault` in `round`, the plays are 0."""

    plays: np.ndarray
    dtype: np.dtype = FLOAT64  # whose rounding is allowed for
    scale: float = 0.0  # of the learner's domain
    fault: str = ""
    cause: str = ""
    round: int = 0
    hung: bool = False
    unfit: bool = False  # the inputs are no floats, or too large or small for `dtype` to multiply a few


@cache
def _compiled(method: str) -> Callable[..., Any]:
    return jax.jit(lambda region, *arguments, **named: getattr(region, method)(*arguments, **named))


class FloatSet:
    """A learner's domain for NumPy code: the set's ends or radius, and its methods on NumPy arrays."""

    def __init__(self, region: Any) -> None:
        self._region = region
        vars(self).update(region._asdict())

    def _call(self, method: str, v: Any, **named: Any) -> np.ndarray:
        v = np.asarray(v)
        with jax.enable_x64():
            result = _compiled(method)(self._region, v.astype(float), **named)
        return np.array(result, dtype=FLOAT32 if v.dtype == FLOAT32 else float)

    def project(self, v: Any, weights: Any = None) -> np.ndarray:
        return self._call("project", v, weights=weights)

    def support(self, g: Any) -> float:
        return float(self._call("support", g))


def as_float(x: Any) -> float:
    if type(x) is Special:
        return np.nan if isinstance(x.value, str) else x.value
    try:
        return float(x)
    except OverflowError:
        return np.nan


class Run:
    """With `answer`, each play is answered by the `program.answers` of the round whose index that function gives."""

    def __init__(self, program: Recorded, witness: Witness, answer: Callable[[np.ndarray], int] | None = None) -> None:
        self.answer = answer
        self.program, self.box, self.witness = program, program.box, program.filled(witness)
        self.outputs = program.inputs[PLAYS].nodes
        self.record = Record(np.zeros((witness.rounds, *self.outputs.shape)))
        self.picked = np.array([as_float(x) for values in witness.inputs.values() for x in values.flat])
        self.types: set[np.dtype] = set()
        self.calls, self.doing, self.abandoned = 0, "", False
        self.error: BaseException | None = None

    def watched(self) -> Record:
        """Run in a thread of its own, which is given up when one call outlasts the timeout."""
        thread = threading.Thread(target=self._guarded, name="regretcheck black box", daemon=True)
        thread.start()
        try:
            while thread.is_alive():
                before = self.calls, self.doing
                self._wait(thread)
                if thread.is_alive() and self.doing and before == (self.calls, self.doing):
                    fault = f"the black box's {self.doing} hung for more than {self.box.timeout:g} seconds"
                    return Record(
                        self.record.plays.copy(), fault=fault, cause="hang", round=self.record.round, hung=True
                    )
        finally:
            if thread.is_alive():  # this ends a loop in Python; a call that blocks is left to itself
                self.abandoned = True
                stop = ctypes.pythonapi.PyThreadState_SetAsyncExc
                stop(ctypes.c_ulong(thread.ident or 0), ctypes.py_object(SystemExit))
        if self.error:
            raise self.error
        return self._finished()

    def _wait(self, thread: threading.Thread) -> None:
        """Until the run ends or the timeout has passed, minding the clock meanwhile."""
        end, timed = time.monotonic() + self.box.timeout, clock.running()
        while thread.is_alive() and (left := end - time.monotonic()) > 0:
            thread.join(min(left, REPORT_EVERY))
            if timed:
                timed.share = self.record.round / len(self.record.plays)
                timed.doing = f"in round {self.record.round:,} of the black box"
                timed.tick()

    def _guarded(self) -> None:
        try:
            with np.errstate(all="ignore"):
                self._rounds()
        except Fault as fault:
            self.record.fault, self.record.cause = str(fault), fault.cause
        except NotANumber:
            self.record.unfit = True
        except BaseException as error:
            self.error = error

    def _finished(self) -> Record:
        record = self.record
        # Python floats do not show the type behind them, so undeclared float32 is told by its values.
        with np.errstate(over="ignore"):
            coarse = self.box.dtype is None and self.types and (record.plays.astype(FLOAT32) == record.plays).all()
        if coarse or FLOAT32 in (self.box.dtype or FLOAT64, *self.types):
            record.dtype = FLOAT32
        sizes, limits = np.abs(self.picked), np.finfo(record.dtype)
        smallest, largest = float(limits.tiny) ** (1 / 6), float(limits.max) ** (1 / 6)
        record.unfit |= bool(((sizes > largest) | ((sizes < smallest) & (sizes > 0))).any())
        return record

    def _rounds(self) -> None:
        program, box, record = self.program, self.box, self.record
        shown, limits = leaves([program.seen, program.learned]), program.region.limits if program.region else {}
        feed = program.machine("feed", [*shown, *leaves(program.arguments), *limits.values()])
        steps = feed.run(self.witness)
        next(steps)
        record.scale = max((abs(as_float(feed[node])) for node in limits.values()), default=0.0)
        names = {name: self._argument(feed, name, value) for name, value in program.arguments.items()}
        learner = self._call("construction", called, box.make, names)
        predict, update = (self._call(name, getattr, learner, name) for name in (box.predict, box.update))
        reacting = [(index, feed.slot[node]) for index, node in np.ndenumerate(self.outputs) if node in feed.slot]

        def play(part: int) -> None:
            output = self._call(box.predict, predict, *(self._floats(feed, x) for x in program.seen))
            record.plays[record.round - 1, part] = self._checked(output)
            if reacting:  # the adversary's move depends on this play
                for index, slot in reacting:
                    feed.values[slot] = rational(record.plays[record.round - 1][index])
                feed._execute(ROUND)

        for t in range(1, len(record.plays) + 1):
            record.round = t
            next(steps, None)
            play(0)
            if self.answer:
                self._answered(feed, self.answer(record.plays[t - 1, 0]))
            self._call(box.update, update, *(self._floats(feed, x) for x in (*program.seen, *program.learned)))
            if program.looks_ahead:
                play(1)

    def _answered(self, feed: Machine, row: int) -> None:
        for name in self.program.answers:
            for index, node in np.ndenumerate(self.program.inputs[name].nodes):
                if node in feed.slot:
                    feed.values[feed.slot[node]] = rational(self.witness.inputs[name][(row, *index)])
        feed._execute(ROUND)

    def _call(self, doing: str, function: Callable[..., Any], *arguments: Any) -> Any:
        self.calls, self.doing = self.calls + 1, doing
        try:
            return function(*arguments)
        except (Exception, SystemExit) as error:
            raise Fault(f"{type(error).__name__} in {doing}", f"the black box's {doing} {failure(error)}") from None
        finally:
            self.doing = ""
            if self.abandoned:
                raise SystemExit

    def _checked(self, output: Any) -> np.ndarray:
        try:
            play = np.asarray(output)
        except Exception:
            play = np.asarray(None)
        if play.dtype.kind not in "biuf":
            raise Fault("type", f"the black box returned a {type(output).__name__}, and a play is made of numbers")
        if play.shape != self.outputs.shape[1:]:
            raise Fault(
                "shape", f"the black box returned a play of the shape {play.shape}, not {self.outputs.shape[1:]}"
            )
        if play.dtype.kind == "f" and play.dtype.itemsize < 4:
            raise Fault("precision", f"the black box returned {play.dtype}, which is coarser than float32")
        self.types.add(play.dtype)
        if not np.isfinite(play).all():
            value = "NaN" if np.isnan(play).any() else "infinity"
            raise Fault(value, f"the black box returned {value}")
        return play

    def _floats(self, machine: Machine, value: Value, *, ends: bool = False) -> Any:
        """A fresh array or Python number, so that the box may change it. Only a set's `ends` may be infinite."""
        numbers = [as_float(machine[node]) for node in value.nodes.flat]
        if any(x != x or (abs(x) == np.inf and not ends) for x in numbers):
            raise NotANumber
        dtype = (self.box.dtype or FLOAT64) if value.dtype.kind == "f" else value.dtype
        x = np.array(numbers, dtype).reshape(value.nodes.shape)
        return x if x.ndim else x.item()

    def _argument(self, feed: Machine, name: str, value: Any) -> Any:
        def converted(machine: Machine) -> Any:
            region = hasattr(value, "project")
            tree = jax.tree.map(lambda x: self._floats(machine, x, ends=region) if isinstance(x, Value) else x, value)
            return FloatSet(tree) if region else tree

        nodes: list[Node] = leaves(value)
        if not any(node.stage for node in nodes):
            return converted(feed)
        rule = self.program.machine(f"the rule for {name}", nodes)
        next(rule.run(self.witness))

        def in_round(t: int) -> Any:
            rule.values[rule.slot[self.program.t]] = rational(t)
            rule._execute(ROUND)
            try:
                return converted(rule)
            except NotANumber:
                raise ValueError(f"{name} is undefined at t = {t}") from None

        return in_round
