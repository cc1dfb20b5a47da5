"""What all functions share: the forms of keywords, errors, warnings and interruption."""

import os
import signal
import threading
from fractions import Fraction

import heatbath
import numpy as np
import pytest
from support import COST, DENSITY, DILEMMA, POINTS, QUBO

SHORT = {"seed": 1, "sweeps": 20}


@pytest.mark.parametrize(
    ("function", "one", "other"),
    [
        (heatbath.lattice, {"size": 8, "chains": 2}, {"size": np.int32(8), "chains": np.float32(2)}),
        (heatbath.lattice, {"size": (6, 8)}, {"size": "8x6", "temperature": "critical", "json": True}),
        (heatbath.lattice, {"size": np.array([6.0, 8.0])}, {"size": [np.int8(6), 8], "ground_state": np.False_}),
        (heatbath.lattice, {"size": 6, "geometry": "cubic"}, {"size": "6", "lattice": "cubic"}),
        (heatbath.lattice, {"size": 8, "temperature": Fraction(5, 2)}, {"size": 8, "temperature": "2.5"}),
        (heatbath.lattice, {"size": 8, "ladder": (3, 3.5, 4)}, {"size": 8, "ladder": "3:4:3"}),
        (heatbath.lattice, {"size": 8, "ladder": [3]}, {"size": 8, "ladder": 3}),
        (heatbath.scan, {"sizes": [4, (6, 6)], "temperatures": [2, 3]}, {"sizes": "4,6x6", "temperatures": "2:3:2"}),
        (heatbath.scan, {"sizes": np.array([4.0]), "temperatures": [2]}, {"sizes": 4, "temperatures": 2}),
        (heatbath.scan, {"sizes": 4, "refine": False}, {"sizes": 4, "refine": "false"}),
        (heatbath.tsp, {"cities": POINTS, "from_": 3}, {"cities": POINTS.tolist(), "from": np.int64(3)}),
        (heatbath.solve, {"model": QUBO, "as_": "ising"}, {"model": QUBO, "as": "ising", "checkpoint": None}),
        (heatbath.learn, {"game": DILEMMA, "epsilon": [0.1]}, {"game": DILEMMA, "eps": 0.1}),
    ],
)
def test_a_keyword_may_have_any_form_that_its_flag_takes(function, one, other):
    assert function(**one, **SHORT).settings == function(**other, **SHORT).settings


@pytest.mark.parametrize(
    ("call", "kind", "message"),
    [
        (lambda: heatbath.solve(np.ones((2, 3))), ValueError, "square"),
        (lambda: heatbath.solve([[np.nan]]), ValueError, "NaN"),
        (lambda: heatbath.solve([[1j]]), TypeError, "real"),
        (lambda: heatbath.solve(QUBO, clamp={9: 1}), ValueError, "no variable 9"),
        (lambda: heatbath.solve(QUBO, sweep=9), TypeError, "Did you mean 'sweeps'"),
        (lambda: heatbath.solve(QUBO, sweeps=1.5), ValueError, "`sweeps` must be a whole number .*, not 1.5"),
        (lambda: heatbath.solve(QUBO, sweeps=True), ValueError, "`sweeps` must be a whole number .*, not True"),
        (lambda: heatbath.solve(QUBO, chains=-1), ValueError, "`chains` must be a whole number"),
        (lambda: heatbath.solve(QUBO, maximize="no"), ValueError, "`maximize` must be True or False, not 'no'"),
        (lambda: heatbath.solve(QUBO, rule="glauber"), ValueError, "`rule` must be one of `gibbs`"),
        (lambda: heatbath.solve(QUBO, time_limit=np.nan), ValueError, "`time_limit` must be a positive"),
        (lambda: heatbath.solve(QUBO, time_limit=object()), ValueError, "`time_limit`"),
        (lambda: heatbath.solve(QUBO, schedule="linear"), ValueError, "`schedule`"),
        (lambda: heatbath.solve(QUBO, schedule=[1], temperature=1), ValueError, "`temperature` and `schedule`"),
        (lambda: heatbath.solve(QUBO, maximize=True, minimize=True), ValueError, "`maximize` and `minimize`"),
        (lambda: heatbath.solve(QUBO, simd="mmx"), ValueError, "`simd`"),
        (lambda: heatbath.solve(QUBO, backend="cpu", adapter=0), ValueError, "`adapter` and `backend`"),
        (lambda: heatbath.solve(QUBO, checkpoint_every=1), ValueError, "`checkpoint_every` needs `checkpoint`"),
        (lambda: heatbath.solve(heatbath.Model(QUBO), offset=1), TypeError, "when the Model is made"),
        (lambda: heatbath.solve("absent.coo"), ValueError, "absent.coo"),
        (lambda: heatbath.tsp(np.ones((5, 4))), ValueError, "shape"),
        (lambda: heatbath.tsp(POINTS, from_=30), ValueError, "`from_`: there is no city"),
        (lambda: heatbath.tsp(POINTS, from_=1, **{"from": 2}), TypeError, "two values"),
        (lambda: heatbath.lattice(8, temperature=-1), ValueError, "at least 0"),
        (lambda: heatbath.lattice(8, temperature="hot"), ValueError, "`temperature` must be a number"),
        (lambda: heatbath.lattice(8, bonds=np.ones(3)), ValueError, "shape"),
        (lambda: heatbath.lattice(8, plans=[]), ValueError, "`plans` needs `ground_state`"),
        (lambda: heatbath.lattice(8, ground_state=True, burn_in=1), ValueError, "`burn_in` and `ground_state`"),
        (lambda: heatbath.lattice(8, ground_state=True, start="up"), ValueError, "`start` and `ground_state`"),
        (lambda: heatbath.lattice(2, ground_state=True, start=np.ones((2, 2))), ValueError, "`start` and"),
        (lambda: heatbath.lattice(8, ground_state=True, chains=4), ValueError, "`chains` and `ground_state`"),
        (lambda: heatbath.lattice(8, ground_state=True, temperature="critical"), ValueError, "`temperature` and"),
        (lambda: heatbath.lattice(2**20, chains=1000), (MemoryError, ValueError), "memory|spins"),
        (lambda: heatbath.scan(8, [2, "hot"]), ValueError, "`temperatures`"),
        (lambda: heatbath.mcmc(DENSITY, ladder="none", tempering=True), ValueError, "`ladder` and `tempering`"),
        (lambda: heatbath.mcmc({"log_densty": "x"}), ValueError, "the model: .*unknown field `log_densty`"),
        (lambda: heatbath.mcmc({"variables": {"x": {"size": "two"}}}), ValueError, "the model: variables.x.size"),
        (lambda: heatbath.minimize(COST, data={"a": [1], "b": [1, 2]}), ValueError, "one length"),
        (lambda: heatbath.exact(QUBO, chain=np.eye(2)), TypeError, "one of model, chain and game"),
        (lambda: heatbath.exact(chain=np.eye(2), clamp={0: 1}), ValueError, "`clamp`: it is for a model"),
        (lambda: heatbath.exact(chain=np.eye(2), minimize=True), ValueError, "`minimize`: it is for a model"),
        (lambda: heatbath.exact(game=np.ones((2, 2, 2)), as_="qubo"), ValueError, "`as_`: it is for a model"),
        (lambda: heatbath.exact(QUBO, problem=2), TypeError, "`problem` is for a file"),
        (lambda: heatbath.devices(adapter=0), ValueError, "`adapter` needs `check`"),
        (lambda: heatbath.Lattice(4, chains=0), ValueError, "`chains`"),
        (lambda: heatbath.Lattice(4, bonds="pm").sweep(), ValueError, "`temperature`"),
        (lambda: heatbath.Lattice(4).sweep(-1), ValueError, "`sweeps`"),
        (lambda: setattr(heatbath.Lattice(4), "spins", np.ones(3)), ValueError, "shape"),
        (lambda: heatbath.Boltzmann(QUBO, rule="cluster"), ValueError, "`rule`"),
        (lambda: setattr(heatbath.Boltzmann(QUBO), "states", np.full(8, -1)), ValueError, "0 or 1"),
    ],
)
def test_bad_input_names_its_cause(call, kind, message):
    with pytest.raises(kind, match=message) as raised:
        call()
    assert "--" not in str(raised.value)


def test_a_warning_names_keywords_and_blames_the_caller():
    with pytest.warns(heatbath.HeatbathWarning, match="not equilibrium.*`sweeps`") as caught:
        result = heatbath.lattice(64, sweeps=10)
    assert result.energy.error is None
    assert caught[0].filename == __file__
    assert [str(warning.message) for warning in caught] == result.warnings


@pytest.mark.parametrize(
    "call",
    [
        lambda: heatbath.lattice(64, sweeps=10**15),
        lambda: heatbath.exact(np.ones((30, 30))),
        lambda: heatbath.bench(seconds=1e6, backend="cpu"),
        lambda: heatbath.Lattice(64).sweep(10**15),
        lambda: heatbath.Boltzmann(QUBO).sweep(10**15),
    ],
)
def test_a_long_call_lets_another_thread_interrupt_it(call):
    # A shell's background job inherits SIGINT as ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    timer = threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT))
    timer.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            call()
    finally:
        timer.cancel()
