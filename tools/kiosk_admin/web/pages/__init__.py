"""Every page, by topic."""

from kiosk_admin.web.pages import (
    approvals,
    backup,
    doors,
    enrolment,
    logins,
    people,
    reports,
    rules,
    staff_lists,
    visitors,
)

_TOPICS = (
    approvals,
    backup,
    doors,
    enrolment,
    logins,
    people,
    reports,
    rules,
    staff_lists,
    visitors,
)
ROUTES = [route for topic in _TOPICS for route in topic.routes]
