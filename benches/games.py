"""The rate of `learn` on one thread, and the time of `exact`."""

import tempfile
from pathlib import Path

import numpy as np
from common import ONE_THREAD, ROOT, heatbath, print_header, print_row

GAMES = ROOT / "examples" / "games"


def learning_rates(folder: Path) -> None:
    edges = [[agent, (agent + step) % 60] for agent in range(60) for step in (1, 2, 7)]
    (folder / "sixty.toml").write_text(
        f"actions = 3\npayoff = '0.9 / (1 + sum(neighbours == action))'\nedges = {edges}"
    )
    print_header("learn, one thread", "epsilon", "million agent-steps/s")
    for game, epsilon in ((GAMES / "dilemma.nfg", 0.1), (GAMES / "wifi.toml", 0.05), (folder / "sixty.toml", 0.3)):
        run = heatbath("learn", game, "--epsilon", epsilon, "--time-limit", 2, *ONE_THREAD)
        print_row(game.name, epsilon, f"{run.report['agent_steps_per_second'] / 1e6:.0f}")


def whole_jobs(folder: Path) -> None:
    rng = np.random.default_rng(1)
    print_header("job", "seconds")
    run = heatbath("learn", GAMES / "dilemma.nfg", "--epsilon", 1e-6, "--c", 2, "--backend", "cpu")
    print_row("learn, the dilemma at epsilon 1e-6", f"{run.seconds:.2f}")
    for variables, options in ((28, ("--threads", 1)), (30, ()), (10, ("--mixing", "--temperature", 2))):
        terms = (f"{i} {j} {rng.normal()}\n" for i in range(variables) for j in range(i + 1))
        (folder / "dense.coo").write_text("# vartype=SPIN\n" + "".join(terms))
        run = heatbath("exact", folder / "dense.coo", *options)
        command = " ".join(map(str, ("exact", *options)))
        print_row(f"{command}, {variables} variables", f"{run.seconds:.2f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        learning_rates(Path(temporary))
        whole_jobs(Path(temporary))
