"""Runs Weblate's own machinery classes against a service: `python weblate_client.py URL KEY TEXT`, in a scratch folder.

Each class checks its settings, and then translates with no glossary, with one, and after the glossary has changed.
Only the unit and the project's glossary are stand-ins, since they would come from Weblate's database.
"""

import json
import os
import sys
from pathlib import Path
from unittest.mock import MagicMock, patch

import django

os.environ |= {"DJANGO_SETTINGS_MODULE": "weblate.settings_test", "CI_BASE_DIR": str(Path.cwd())}
django.setup()


def main(url, key, text):
    from weblate.checks.flags import Flags
    from weblate.lang.models import Language
    from weblate.machinery.apertium import ApertiumAPYTranslation
    from weblate.machinery.deepl import DeepLTranslation
    from weblate.machinery.libretranslate import LibreTranslateTranslation
    from weblate.machinery.modernmt import ModernMTTranslation

    unit = MagicMock(all_flags=Flags("c-format"), source=text, translated=False, translation_parent_id=None)
    unit.translation.component.project.id = 1
    classes = {
        "modernmt": ModernMTTranslation,
        "deepl": DeepLTranslation,
        "libretranslate": LibreTranslateTranslation,
        "apertium": ApertiumAPYTranslation,
    }
    outputs = {}
    for name, kind in classes.items():
        machine = kind({"url": f"{url}/{name}/", "key": key})
        machine.cache_translations = False
        machine.validate_settings()
        languages = machine.get_languages(Language(code="en"), Language(code="de"))
        for glossary in ("", "folder\tMappe", "folder\tAkte"):
            with patch("weblate.glossary.models.get_glossary_tsv", return_value=glossary):
                [[result]] = machine._translate_sources(*languages, [(text, unit)])
            outputs.setdefault(name, []).append(result["text"])
    print(json.dumps(outputs))


main(*sys.argv[1:])
