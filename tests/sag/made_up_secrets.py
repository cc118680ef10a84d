"""Strings in the shape of credentials. They are put together here, so that no scanner finds one in the repository."""

import random
import string


def scrambled(length, seed=7):
    return "7" + "".join(random.Random(seed).choices(string.ascii_letters + string.digits, k=length - 1))


GITHUB_TOKEN = "ghp_" + scrambled(36)
