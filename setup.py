"""What pyproject.toml cannot say to setuptools: that CMake builds the extension.

CMAKE_ARGS adds options, as it does for other Python packages.
"""

import os
import re
import shlex
import shutil
import subprocess
import sysconfig
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext


class BuildWithCMake(build_ext):  # type: ignore[misc]
    def build_extension(self, extension: Extension) -> None:
        options = [
            "-GNinja",
            "-DRINGTAP_INSTALL=OFF",
            "-DRINGTAP_LTO=OFF",
            f"-DRINGTAP_PYTHON_HEADERS={sysconfig.get_path('include')}",
            *shlex.split(os.environ.get("CMAKE_ARGS", "")),
        ]
        folder = Path(self.build_temp)
        if not shutil.which("cmake") or subprocess.call(["cmake", "-B", folder, *options]):
            raise SystemExit(
                "ringtap cannot be configured: "
                "install the packages that scripts/packages.txt lists under `build`"
            )
        self.spawn(["cmake", "--build", str(folder), "--target", "ringtap_python"])
        built = folder / "python/ringtap/_native.abi3.so"
        target = Path(self.get_ext_fullpath(extension.name))
        target.parent.mkdir(parents=True, exist_ok=True)
        self.spawn(["strip", "--strip-debug", "-o", str(target), str(built)])


setup(
    version=re.findall(r"project\(ringtap VERSION (\S+)", Path("CMakeLists.txt").read_text())[0],
    ext_modules=[Extension("ringtap._native", sources=[], py_limited_api=True)],
    cmdclass={"build_ext": BuildWithCMake},
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
)
