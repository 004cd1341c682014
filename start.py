"""Set judge-panel up in .venv, then run it or its tests. This needs nothing but Python 3.11 or later.

python start.py run tf1    any `judges` command
python start.py test       the tests; further arguments go to pytest

PyTorch and Ray are large, and some machines have no build of them. Each is installed when a command first needs it.
"""

from __future__ import annotations  # an old Python must get as far as the message that says so

import hashlib
import os
import signal
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
PYTHON = PROGRAMS / "python"
BASE = "base"  # judge-panel with no extra, which is all that servers and hosted models need


def pip(*arguments: str) -> bool:
    """Whether the install worked. Python compiles a module when it is first used, so pip need not compile them all."""
    command = [str(PYTHON), "-m", "pip", "install", "--quiet", "--no-compile", "--disable-pip-version-check"]
    return subprocess.call([*command, *arguments], stdout=sys.stderr) == 0


def project_state() -> str:
    return hashlib.sha256(bytes(ROOT) + (ROOT / "pyproject.toml").read_bytes()).hexdigest()


def install(extra: str) -> None:
    """Install once for each state of pyproject.toml. A stamp in .venv says which state that was."""
    stamp = ENVIRONMENT / f"installed-{extra}"
    if stamp.exists() and stamp.read_text() == project_state():
        return
    what = "judge-panel" if extra == BASE else f"the [{extra}] extra"
    wait = "a minute or two" if extra == BASE else "a few minutes"
    print(f"Installing {what} into {ENVIRONMENT}. This takes {wait}, once.", file=sys.stderr, flush=True)
    if not list(PROGRAMS.glob("pip*")):
        venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    worked = pip("--editable", str(ROOT) if extra == BASE else f"{ROOT}[{extra}]")
    if worked and extra == "dev":  # a test oracle that pins a scipy older than ours, and works without it
        worked = pip("--no-deps", "irrCAC==0.4.4")
    if worked and extra == "dev":  # inspect-ai would lower boto3 and fsspec under every other test, so it lies apart
        worked = pip("--upgrade", "--target", str(ENVIRONMENT / "inspect-ai"), "inspect-ai==0.3.298")
    if not worked:
        message = "The install failed; pip's message is above. Run the same command to try again."
        if extra in ("local", "ray"):
            message += " If PyTorch has no build for this machine, name a server with --judge or --panel instead."
        sys.exit(message)
    stamp.write_text(project_state())
    (ENVIRONMENT / f"installed-{BASE}").write_text(project_state())


def run_judges(arguments: list[str]) -> int:
    """Run a command. One that lacks an extra names it in a file and stops before any call; it then runs again."""
    command = [str(PROGRAMS / "judges"), *arguments]
    environment = dict(os.environ, JUDGES_COMMAND=f"python {sys.argv[0]}")
    with tempfile.TemporaryDirectory() as folder:
        request = Path(folder, "extra")
        status = call(command, dict(environment, JUDGES_EXTRA_FILE=str(request)), Path.cwd())
        if not request.exists():
            return status
        install(request.read_text())
    return call(command, environment, Path.cwd())


def call(command: list[str], environment: dict[str, str], folder: Path) -> int:
    """Ctrl-C reaches the command too. Wait while it stops cleanly."""
    usual = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        return subprocess.call(command, env=environment, cwd=folder)
    finally:
        signal.signal(signal.SIGINT, usual)


def main(arguments: list[str]) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036 - this file runs before anything checks the version
        sys.exit("judge-panel needs Python 3.11 or later.")
    if arguments[:1] == ["test"]:
        install("dev")
        return call([str(PYTHON), "-m", "pytest", *arguments[1:]], dict(os.environ), ROOT)
    install(BASE)
    return run_judges(arguments or ["--help"])


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit("The install was interrupted. Run the same command to go on.")
