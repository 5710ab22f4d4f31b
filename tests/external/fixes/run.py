"""Prints the prompt of each named program, with folders listed in an order that the hash seed picks."""

import os
import runpy
import sys

from django.conf import settings

settings.configure(USE_I18N=False)
listdir = os.listdir
os.listdir = lambda *given: sorted(listdir(*given), key=hash)

for name in sys.argv[1:]:
    try:
        prompt = runpy.run_path(f"{name}/app.py")["main"]()
    except Exception as error:  # noqa: BLE001 - a program that a fix broke may raise anything
        prompt = f"raises {error!r}"
    print(name, prompt, sep="\n", end="\f")
