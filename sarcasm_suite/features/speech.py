"""The two synthesisers. Each turns a word into float samples at ``SAMPLE_RATE``."""

import base64
import io
import os
import re
import shutil
import subprocess
import time
import urllib.error
import urllib.request
from dataclasses import dataclass
from http.client import HTTPException

import numpy as np

from sarcasm_suite.errors import SarcasmError, argument
from sarcasm_suite.features.media import decode_sound

INSTALL_ESPEAK = (
    "Install it with `sudo apt-get install espeak-ng`, `brew install espeak-ng` or "
    "`conda install -c conda-forge espeak-ng`."
)

_GOOGLE = "https://translate.google.com/_/TranslateWebserverUi/data/batchexecute"


def has_espeak() -> bool:
    return shutil.which("espeak-ng") is not None


@dataclass(frozen=True)
class Espeak:
    """The system's espeak-ng. The word goes in on standard input, so it can never be taken for an option."""

    voice: str

    def __call__(self, word: str) -> np.ndarray:
        command = ["espeak-ng", "-v", self.voice, "-b", "1", "-z", "--stdin", "--stdout"]
        try:  # espeak-ng 1.50 to 1.52 drops the input's last byte
            done = subprocess.run(command, input=f"{word}\n".encode(), capture_output=True, timeout=60, check=False)
        except FileNotFoundError:
            raise SarcasmError(f"Pronunciation features need espeak-ng. {INSTALL_ESPEAK}") from None
        except subprocess.TimeoutExpired:
            raise SarcasmError(f"espeak-ng hung on the word {word!r}.") from None
        if done.returncode:
            cause = done.stderr.decode(errors="replace").strip()
            raise SarcasmError(f"espeak-ng failed on {word!r} with the voice {self.voice!r}: {cause}")
        return decode_sound(io.BytesIO(done.stdout)) if len(done.stdout) > 44 else np.zeros(0, np.float32)


@dataclass(frozen=True)
class GoogleSpeech:
    """gTTS writes the request and we send it, since gTTS 2.2 sets no time-out and verifies no certificate.

    ``$SARCASM_GTTS_URL`` names another address to send it to.
    """

    voice: str
    timeout: float = 15.0
    pauses: tuple[float, ...] = (1, 4, 15, 60)

    def __call__(self, word: str) -> np.ndarray:
        from gtts import gTTS

        try:
            bodies = gTTS(word, lang=self.voice).get_bodies()
        except ValueError as error:
            raise SarcasmError(
                f"gTTS: {error}. Choose another with {argument('model.features.voice', None)}."
            ) from None
        return np.concatenate([self._send(body, gTTS.GOOGLE_TTS_HEADERS, word) for body in bodies])

    def _send(self, body: str, headers: dict[str, str], word: str) -> np.ndarray:
        request = urllib.request.Request(os.environ.get("SARCASM_GTTS_URL", _GOOGLE), body.encode(), headers)
        for pause in (0, *self.pauses):
            time.sleep(pause)
            try:
                with urllib.request.urlopen(request, timeout=self.timeout) as reply:
                    sound = re.search(rb'jQ1olc","\[\\"([^"\\]+)\\"]', reply.read())
                if sound and len(samples := decode_sound(io.BytesIO(base64.b64decode(sound[1])))):
                    return samples
                cause = "the reply held no sound"
            except (OSError, HTTPException, ValueError, SarcasmError) as error:
                cause = str(error)
                if isinstance(error, urllib.error.HTTPError) and error.code != 429 and error.code < 500:
                    break
        raise SarcasmError(f"gTTS couldn't speak {word!r}: {cause}. The words so far are cached; run again to go on.")
