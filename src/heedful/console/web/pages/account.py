"""One's own preferences, password and authenticator."""

import re

import pyotp
import segno
from fastapi import APIRouter, HTTPException, Response

from heedful.console.accounts import sessions, team
from heedful.console.accounts.credentials import code_step, hash_password
from heedful.console.errors import Refused
from heedful.console.privacy.revocation import changing_access
from heedful.console.store import audit
from heedful.console.web.access import Staff
from heedful.console.web.pages.sign_in import prove_identity
from heedful.console.web.visit import Visit

router = APIRouter(prefix="/account")

_KEY = re.compile("[A-Z2-7]{32}")


@router.get("")
def account(visit: Staff) -> Response:
    return _page(visit, pyotp.random_base32())


@router.post("/preferences")
def preferences(visit: Staff) -> Response:
    language = visit.choice("language", ("", "en", "zh")) or None
    with visit.store.write() as connection:
        team.change(connection, visit.me.id, language=language, blur="blur" in visit.form)
    return visit.go("/account", "saved")


@router.post("/password")
def password(visit: Staff) -> Response:
    password_hash = hash_password(visit.text("new_password"))
    prove_identity(visit, visit.me.name)
    return _secure(visit, "change_password", password_hash=password_hash)


@router.post("/authenticator")
def authenticator(visit: Staff) -> Response:
    """Turn it on, with a code that shows that the app has the key, or off."""
    if visit.me.has_totp:
        prove_identity(visit, visit.me.name)
        return _secure(visit, "remove_authenticator", totp_secret=None)
    if not _KEY.fullmatch(key := visit.text("key")):
        raise HTTPException(400)
    try:
        prove_identity(visit, visit.me.name)
        if (step := code_step(key, visit.text("code"), visit.now)) is None:
            raise Refused("wrong_code")
    except Refused as refusal:  # with the same key, which the app already holds
        return _page(visit, key, 409, said=refusal.reason, path="/account")
    return _secure(visit, "add_authenticator", totp_secret=key, totp_step=step)


def _page(visit: Visit, key: str, status: int = 200, **context: object) -> Response:
    address = pyotp.TOTP(key).provisioning_uri(visit.me.name, issuer_name="heedful")
    picture = segno.make(address).svg_data_uri(scale=4, light="white")
    return visit.page("account.html", status, key=key, address=address, picture=picture, **context)


def _secure(visit: Visit, action: str, **values: object) -> Response:
    """Every other browser is signed out."""
    with changing_access(visit.store, visit.now) as connection:
        team.change(connection, visit.me.id, **values)
        team.shut_out(connection, visit.me.id)
        audit.record(connection, visit.me.name, action, "", visit.now)
        visit.secret = sessions.start_session(connection, visit.me, visit.now)
    return visit.go("/account", "secured")
