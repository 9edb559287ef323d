"""Put people's hands into the site: all of one run, or none of it."""

from collections import defaultdict
from collections.abc import Collection, Generator, Mapping
from contextlib import closing
from dataclasses import dataclass, field
from datetime import date

from filelock import FileLock

from kiosk.camera.frame import Frame
from kiosk.errors import KioskError
from kiosk.matching.template import FEATURE_VERSION
from kiosk_admin.enrolment.duplicates import NewHand, find_duplicates
from kiosk_admin.enrolment.folders import Applicant, Refusal
from kiosk_admin.enrolment.gallery import update_scorer
from kiosk_admin.enrolment.grouping import PICTURES_PER_HAND, best_shots, group_shots
from kiosk_admin.enrolment.guided import Say, coach
from kiosk_admin.enrolment.old_folders import MAYBE_ERASED, maybe_erased
from kiosk_admin.enrolment.progress import Track, quietly
from kiosk_admin.enrolment.reading import read_files
from kiosk_admin.enrolment.shots import Shot
from kiosk_admin.enrolment.templates import refresh_templates, templates_by_hand
from kiosk_admin.site.hands import add_hand, add_picture, remove_hand
from kiosk_admin.site.named import clean_name
from kiosk_admin.site.people import (
    PersonRecord,
    add_person,
    check_consent,
    find_person,
    record_consent,
)
from kiosk_admin.site.store import Site

MAX_HANDS_PER_PERSON = 10


@dataclass(frozen=True)
class Terms:
    consent: str
    consent_until: date | None = None  # None leaves a known person's date as it is
    replace_all: bool = False
    replace_hands: Collection[int] = ()

    def replaced(self, person: PersonRecord | None) -> set[int]:
        held = set(person.hand_ids if person else ())
        return held if self.replace_all else held.intersection(self.replace_hands)


@dataclass(frozen=True)
class Enrolled:
    name: str
    person_id: str
    is_new: bool
    added: int  # pictures


@dataclass
class Outcome:
    enrolled: list[Enrolled] = field(default_factory=list)
    refusals: list[Refusal] = field(default_factory=list)

    def refuse(self, shots: list[Shot], reason: str) -> None:
        sources = dict.fromkeys(shot.source for shot in shots)
        self.refusals += [Refusal(source, reason) for source in sources]


def check_terms(site: Site, names: Collection[str], terms: Terms) -> None:
    """Refuse now what would be refused after all the work."""
    check_consent(terms.consent)
    if terms.consent_until and terms.consent_until < site.today():
        raise KioskError(f"consent that ended on {terms.consent_until} allows no enrolment")
    for name in names if terms.replace_hands else ():
        for hand_id in set(terms.replace_hands) - terms.replaced(find_person(site, name)):
            raise KioskError(f"{clean_name(name)} has no hand {hand_id}; `show` lists their hands")


def enrol_files(
    site: Site, applicants: list[Applicant], terms: Terms, track: Track = quietly
) -> Outcome:
    check_terms(site, [applicant.name for applicant in applicants], terms)
    names = [applicant.name for applicant in applicants for _ in applicant.files]
    answers = read_files([path for applicant in applicants for path in applicant.files])
    shots: dict[str, list[Shot]] = defaultdict(list)
    refusals = []
    for name, answer in zip(names, track(answers, "Reading files", len(names)), strict=True):
        if isinstance(answer, Refusal):
            refusals.append(answer)
        else:
            shots[name] += answer
    outcome = enrol_shots(site, shots, terms, track)
    return Outcome(outcome.enrolled, refusals + outcome.refusals)


def enrol_at_camera(
    site: Site, name: str, source: str, frames: Generator[Frame], terms: Terms, say: Say
) -> Outcome:
    name = clean_name(name)
    check_terms(site, [name], terms)
    with closing(frames):
        shots = coach(source, frames, say)
    return enrol_shots(site, {name: shots}, terms)


def enrol_shots(
    site: Site, shots: Mapping[str, list[Shot]], terms: Terms, track: Track = quietly
) -> Outcome:
    outcome = Outcome()
    # Two enrolments at once could each miss the other's hand. Other commands need not wait.
    with FileLock(site.folder / "enrol.lock", mode=0o600):
        refresh_templates(site)
        hands: list[NewHand] = []
        doubted = maybe_erased(site, shots)
        for name in track(shots, "Sorting into hands", len(shots)):
            if name in doubted:
                outcome.refuse(shots[name], MAYBE_ERASED)
            else:
                hands += _sort_into_hands(site, name, shots[name], terms, outcome)
        duplicates = find_duplicates(site, hands, track) if hands else {}
        accepted = defaultdict(list)
        for place, hand in enumerate(hands):
            if place in duplicates:
                outcome.refuse(hand.group.shots, duplicates[place])
            else:
                accepted[hand.name].append(hand)
        with site.transaction():
            outcome.enrolled = [_store(site, own, terms) for own in accepted.values()]
    if accepted:
        update_scorer(site)  # now, so that an urgent revocation's build need not
    return outcome


def _sort_into_hands(
    site: Site, name: str, shots: list[Shot], terms: Terms, outcome: Outcome
) -> list[NewHand]:
    person = find_person(site, name)
    ended = person and person.consent_until and person.consent_until < site.today()
    if person and ended and not terms.consent_until:
        reason = f"consent ended on {person.consent_until}; give its new end with --consent-until"
        outcome.refuse(shots, reason)
        return []
    enrolled = templates_by_hand(site, person.id) if person else {}
    kept = {hand_id: enrolled[hand_id] for hand_id in enrolled.keys() - terms.replaced(person)}
    room = MAX_HANDS_PER_PERSON - len(kept)
    hands = []
    for group in group_shots(shots, kept):
        if group.hand_id is None and (room := room - 1) < 0:
            outcome.refuse(
                group.shots,
                f"it matches none of this person's {MAX_HANDS_PER_PERSON} hands, which is the "
                "limit; leave out other people's pictures, or use --replace",
            )
        else:
            hands.append(
                NewHand(name, person.id if person else None, group, best_shots(group.shots))
            )
    return hands


def _store(site: Site, hands: list[NewHand], terms: Terms) -> Enrolled:
    name, known_id = hands[0].name, hands[0].person_id
    person = find_person(site, name)
    extended = {hand.group.hand_id for hand in hands} - {None}
    if (person and person.id) != known_id or not extended <= set(person.hand_ids if person else ()):
        raise KioskError(f"another command changed {name} meanwhile; nothing was enrolled")
    person_id = known_id or add_person(site, name)
    until = terms.consent_until or (person.consent_until if person else None)
    record_consent(site, person_id, terms.consent, until)
    for hand_id in terms.replaced(person):
        remove_hand(site, person_id, hand_id)
    added = sum(_store_hand(site, person_id, hand) for hand in hands)
    return Enrolled(person.name if person else clean_name(name), person_id, not person, added)


def _store_hand(site: Site, person_id: str, hand: NewHand) -> int:
    """Add the shots that the hand lacks, and count them. Its oldest other pictures make room."""
    hand_id = hand.group.hand_id or add_hand(site, person_id, hand.group.label)
    held = dict(
        site.db.execute(
            "SELECT image, id FROM pictures JOIN crops ON picture_id = id WHERE hand_id = ? "
            "ORDER BY id DESC",
            (hand_id,),
        )
    )
    fresh = [shot for shot in hand.shots if held.pop(shot.crop.jpeg, None) is None]
    for picture_id in list(held.values())[PICTURES_PER_HAND - len(hand.shots) :]:
        site.db.execute("DELETE FROM pictures WHERE id = ?", (picture_id,))
    for shot in fresh:
        add_picture(
            site,
            hand_id,
            image=shot.crop.jpeg,
            landmarks=shot.crop.landmarks,
            feature_version=FEATURE_VERSION,
            template=shot.template.to_bytes(),
        )
    return len(fresh)
