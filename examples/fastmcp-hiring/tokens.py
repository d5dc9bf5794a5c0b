"""Prints a JWT for each sample user, as NAME=value lines."""

import os
import time

import jwt

SECRET = os.environ.get("HIRING_JWT_SECRET", "for-the-example-only-and-no-secret-at-all")
AUDIENCE = "hiring"
USERS = {
    "ALDER_MANAGER": {"sub": "u-11", "company": "alder", "roles": ["manager"]},
    "ALDER_RECRUITER": {"sub": "u-12", "company": "alder", "roles": ["recruiter"]},
    "ALDER_INTERVIEWER": {"sub": "u-13", "company": "alder", "roles": ["interviewer"]},
    "BIRCH_MANAGER": {"sub": "u-21", "company": "birch", "roles": ["manager"]},
}

if __name__ == "__main__":
    for name, claims in USERS.items():
        token = jwt.encode({**claims, "aud": AUDIENCE, "exp": int(time.time()) + 86400}, SECRET, "HS256")
        print(f"{name}_TOKEN={token}")
