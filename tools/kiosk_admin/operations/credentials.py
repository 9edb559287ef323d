"""Give out cards and PINs, and take them back."""

from dataclasses import dataclass

from kiosk.access.pins import fewest_digits, hash_pin
from kiosk.errors import KioskError
from kiosk_admin.site.barred import free_card
from kiosk_admin.site.details import apply_details
from kiosk_admin.site.fields import format_card, generate_pin, parse_card, parse_pin
from kiosk_admin.site.people import PersonRecord, get_unrevoked, person_by_id
from kiosk_admin.site.store import Site
from kiosk_admin.site.taken_back import remember_card, remember_pin


@dataclass(frozen=True)
class CardChange:
    holder: PersonRecord | None  # as they are now; None if they have been erased
    card: str

    @property
    def holder_name(self) -> str:
        return self.holder.name if self.holder else "An erased person"


@dataclass(frozen=True)
class NewPin:
    holder: PersonRecord
    pin: str  # the site keeps only its hash, so it cannot be shown again


def add_card(site: Site, name: str, card: str) -> CardChange:
    number = parse_card(card)
    with site.transaction():
        person = get_unrevoked(site, name)
        apply_details(site, person.id, {"cards": (*person.cards, number)})
        return CardChange(person_by_id(site, person.id), format_card(number))


def remove_card(site: Site, card: str) -> CardChange:
    """Make the card open nothing. It may then be given to someone else."""
    number = parse_card(card)
    with site.transaction():
        holder_id = site.value("SELECT person_id FROM cards WHERE card = ?", number)
        remember_card(site, number)
        site.db.execute("DELETE FROM cards WHERE card = ?", (number,))
        was_barred = free_card(site, number)
        if not holder_id and not was_barred:
            raise KioskError(f"nobody has card {format_card(number)}")
        return CardChange(person_by_id(site, holder_id) if holder_id else None, format_card(number))


def set_pin(site: Site, name: str, chosen: str | None = None) -> NewPin:
    """Give someone the chosen PIN, or else a random one."""
    pin = generate_pin() if chosen is None else parse_pin(chosen)
    with site.transaction():
        person = get_unrevoked(site, name)
        others = site.value("SELECT count(pin_hash) FROM people WHERE id != ?", person.id)
        if len(pin) < (needed := fewest_digits(others + 1)):
            raise KioskError(
                f"this site has so many PINs that one of {len(pin)} digits could be guessed",
                f"choose one of {needed} or more",
            )
        remember_pin(site, person)
        apply_details(site, person.id, {"pin_hash": hash_pin(pin, site.setting("pin_salt"))})
        return NewPin(person_by_id(site, person.id), pin)


def remove_pin(site: Site, name: str) -> PersonRecord:
    with site.transaction():
        person = get_unrevoked(site, name)
        if not person.pin_hash:
            raise KioskError(f"{person.name} has no PIN")
        remember_pin(site, person)
        apply_details(site, person.id, {"pin_hash": None})
        return person_by_id(site, person.id)
