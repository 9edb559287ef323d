"""Every page, by topic."""

from kiosk_admin.web.pages import (
    approvals,
    backup,
    doors,
    enrolment,
    logins,
    people,
    rules,
    staff_lists,
)

_TOPICS = (approvals, backup, doors, enrolment, logins, people, rules, staff_lists)
ROUTES = [route for topic in _TOPICS for route in topic.routes]
