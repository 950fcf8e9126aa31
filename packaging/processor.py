"""Runs first in a bundle, because merely loading Qt or NumPy crashes a processor without SSE4.2."""

import ctypes
import platform
import sys

TOO_OLD = "Citewell needs a newer processor (one with SSE4.2); install it on another computer."
WINDOWS_SSE4_2 = 38
ECX, CPUID_SSE4_2 = 2, 1 << 20

if sys.platform == "win32":
    if not ctypes.windll.kernel32.IsProcessorFeaturePresent(WINDOWS_SSE4_2):
        ctypes.windll.user32.MessageBoxW(None, TOO_OLD, "Citewell", 0)
        sys.exit(1)
elif sys.platform == "linux" and platform.machine() == "x86_64":
    registers = ctypes.CDLL(None)["__x86_get_cpuid_feature_leaf"]  # glibc's copy of CPUID.
    registers.restype = ctypes.POINTER(ctypes.c_uint32)
    if not registers(0)[ECX] & CPUID_SSE4_2:
        sys.exit(TOO_OLD)
