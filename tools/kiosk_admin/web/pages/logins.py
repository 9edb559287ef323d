"""Logging in and out, one-time links, and the list of logins."""

import re
from copy import replace
from http import HTTPStatus
from typing import get_args

from kiosk.names import name_key
from kiosk_admin.logins import accounts, sessions
from kiosk_admin.logins.passwords import MIN_LENGTH, check_password
from kiosk_admin.operations import logins
from kiosk_admin.site.names.named import clean_name
from kiosk_admin.web.routes import Routes, Who
from kiosk_admin.web.visit import Reply, Visit, redirect

routes = Routes()

SHARE = f"It works once, within {accounts.LINK_HOURS} hours, and is not shown again."


@routes.get("/login", Who.ANYONE)
def login_page(visit: Visit) -> Reply:
    return visit.render("logins/login.html")


@routes.post("/login", Who.ANYONE, login_page)
def log_in(visit: Visit) -> Reply:
    form = visit.form
    name = form.required("name")
    with form.blaming("password"):
        session = sessions.log_in(visit.logins, name, form.secret("password"), visit.address)
    is_own_page = re.fullmatch(r"/\w[\w/?&=%+.:,-]*", form["next"], re.ASCII)
    return replace(redirect(form["next"] if is_own_page else "/"), cookie=session.token)


@routes.post("/logout", Who.STAFF, None)
def log_out(visit: Visit) -> Reply:
    assert visit.session
    sessions.log_out(visit.logins, visit.session)
    return replace(redirect("/login"), cookie="")


@routes.get("/welcome/{token}", Who.ANYONE)
def welcome_page(visit: Visit) -> Reply:
    try:
        holder = accounts.link_holder(visit.logins, visit.parts["token"])
    except accounts.DeadLink as error:
        return visit.refuse(HTTPStatus.GONE, "This link no longer works", str(error))
    return visit.render("logins/welcome.html", holder=holder, min_length=MIN_LENGTH)


@routes.post("/welcome/{token}", Who.ANYONE, welcome_page)
def use_link(visit: Visit) -> Reply:
    holder = accounts.link_holder(visit.logins, visit.parts["token"])
    with visit.form.blaming("name"):
        name = holder.name if holder else clean_name(visit.form["name"])
        login = accounts.use_link(
            visit.logins, visit.parts["token"], _new_password(visit, name), name
        )
    return replace(redirect("/"), cookie=sessions.start_session(visit.logins, login).token)


@routes.get("/account", Who.STAFF)
def account_page(visit: Visit) -> Reply:
    return visit.render("logins/account.html", min_length=MIN_LENGTH)


@routes.post("/account", Who.STAFF, account_page)
def change_password(visit: Visit) -> Reply:
    name, old = visit.login.name, visit.form.secret("old")
    new = _new_password(visit, name)
    with visit.form.blaming("old"):
        session = sessions.change_password(visit.logins, name, old, new, visit.address)
    reply = redirect("/account", "Your password is changed, and you are logged out elsewhere.")
    return replace(reply, cookie=session.token)


@routes.get("/logins", Who.ADMINISTRATOR)
def logins_page(visit: Visit) -> Reply:
    return visit.render("logins/list.html", logins=accounts.list_logins(visit.logins))


@routes.post("/logins", Who.ADMINISTRATOR, logins_page)
def add_login(visit: Visit) -> Reply:
    form = visit.form
    role = form.one_of("role", get_args(accounts.Role.__value__))
    with form.blaming("name"):
        link = logins.add(visit.site, form["name"], role)
    return redirect("/logins", f"Give this link to {form['name']}. {SHARE}", link)


@routes.post("/logins/reset", Who.ADMINISTRATOR, logins_page)
def reset_login(visit: Visit) -> Reply:
    name = _someone_else(visit)
    link = logins.reset(visit.site, name)
    return redirect("/logins", f"Give this link to {name}. {SHARE}", link)


@routes.post("/logins/remove", Who.ADMINISTRATOR, logins_page)
def remove_login(visit: Visit) -> Reply:
    login = logins.remove(visit.site, _someone_else(visit))
    return redirect("/logins", f"Removed the login {login.name}.")


def _new_password(visit: Visit, name: str) -> str:
    password = visit.form.secret("password")
    with visit.form.blaming("password"):
        check_password(password, name)
    if password != visit.form.secret("repeated"):
        raise visit.form.mistake("repeated", "the two passwords differ")
    return password


def _someone_else(visit: Visit) -> str:
    if name_key(visit.form["name"]) == name_key(visit.login.name):
        raise visit.form.mistake("name", "ask another administrator to do this to your own login")
    return visit.form["name"]
