"""Tunes one space exhaustively with clpace and with a peer, then times both winners together.

The peer is a command that prints JSON with its winner's parameters under "best".
"""

import argparse
import shlex
import sys

from harness import ROOT, any_of, clpace, run


def main() -> None:
    flags = argparse.ArgumentParser(description=__doc__)
    flags.add_argument("--job", default=str(ROOT / "benchmarks/jobs/matmul.toml"), help="with any flags")
    flags.add_argument("--peer", default=str(ROOT / "benchmarks/peers/matmul_kernel_tuner.py"), help="likewise")
    flags.add_argument("--where", default=None, help="given to both")
    args = flags.parse_args()
    job, where = shlex.split(args.job), ["--where", args.where] if args.where else []

    our_seconds, ours = clpace("tune", *job, *where, "--strategy", "exhaustive")
    print(f"clpace: {len(ours['trials'])} configurations in {our_seconds:.1f} s on {ours['device']['name']}")
    peer_seconds, peer = run([sys.executable, *shlex.split(args.peer), *where])
    print(f"peer: {peer['configurations']} in {peer_seconds:.1f} s, {peer_seconds / our_seconds:.2f} times as long")

    winners = {"clpace": ours["best"]["params"], "peer": peer["best"]}
    _, rematch = clpace("tune", *job, "--where", any_of(list(winners.values())))
    for name, params in winners.items():
        timed = next(it for it in rematch["finalists"] + rematch["trials"] if it["params"] == params)
        print(f"{name}'s winner: {timed['kernel']['median_ns'] / 1e3:.2f} us, {params}")


if __name__ == "__main__":
    main()
