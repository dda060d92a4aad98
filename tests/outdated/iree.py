"""Asking the real IREE about a text."""

import subprocess

import numpy as np


def iree_opt(text):
    return subprocess.run(["iree-opt", "--split-input-file"], input=text, text=True, capture_output=True)


def iree_result(folder, text, *inputs, backend="vmvx"):
    """What `@main` returns."""
    target = ["--iree-hal-target-device=local", f"--iree-hal-local-target-device-backends={backend}"]
    subprocess.run(
        ["iree-compile", "-", *target, "-o", "m.vmfb"], input=text, text=True, check=True, cwd=folder
    )
    for number, array in enumerate(inputs):
        np.save(folder / f"{number}.npy", np.ascontiguousarray(array))
    flags = [f"--input=@{number}.npy" for number in range(len(inputs))]
    subprocess.run(
        ["iree-run-module", "--module=m.vmfb", "--function=main", *flags, "--output=@r.npy"],
        check=True,
        cwd=folder,
    )
    return np.load(folder / "r.npy")
