"""Install uv into .tools/, with nothing but Python and no root."""

import importlib.util
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from urllib.parse import urljoin
from urllib.request import urlopen


def fetch_pip(folder: Path) -> str:
    """Debian and Ubuntu ship Python without pip. Its wheel runs as it is."""
    with urlopen("https://pypi.org/simple/pip/", timeout=60) as page:
        links = re.findall(r'href="([^"#]*/pip-[\d.]+-py3-none-any\.whl)', page.read().decode())
    wheel = folder / "pip.whl"
    with urlopen(urljoin("https://pypi.org/simple/pip/", links[-1]), timeout=60) as download:
        wheel.write_bytes(download.read())
    return str(wheel / "pip")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        pip = ["-m", "pip"] if importlib.util.find_spec("pip") else [fetch_pip(Path(folder))]
        options = ["--quiet", "--upgrade", "--only-binary=:all:", "--target=.tools"]
        sys.exit(subprocess.call([sys.executable, *pip, "install", *options, "uv"]))


if __name__ == "__main__":
    main()
