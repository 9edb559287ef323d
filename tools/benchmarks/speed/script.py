"""A day at a site, which uses every command once. Each line may rely on those before it."""

OFFICE = """
kiosk-admin --site new init
kiosk-admin timezone Europe/London
kiosk-admin login add maria --role receptionist
kiosk-admin login reset maria
kiosk-admin login list
kiosk-admin login remove maria
kiosk-admin list
kiosk-admin show 'Walker 1'
kiosk-admin add Ada
kiosk-admin set Ada --unlock-seconds 20
kiosk-admin rename Ada Ann
kiosk-admin identify hand.jpg
kiosk-admin enroll --consent yes Ann hand.jpg
kiosk-admin identify --json hand.jpg
kiosk-admin explain hand.jpg --person Ann --out explained.png
kiosk-admin consent-text
kiosk-admin sign --out sign.html
kiosk-admin invite Ann
kiosk-admin approve --list
kiosk-admin suspend Ann
kiosk-admin resume Ann
kiosk-admin card add Ann 123:45678
kiosk-admin card remove 123:45678
kiosk-admin pin set Ann
kiosk-admin pin remove Ann
kiosk-admin consent renew Ann again --until 2099-12-31
kiosk-admin export-person Ann --out ann.zip
kiosk-admin export --out staff.csv
kiosk-admin import staff.csv
kiosk-admin import-answers
kiosk-admin door add front
kiosk-admin door add shed
kiosk-admin door set front --second-factor
kiosk-admin door route front --address kiosk@front.invalid --command ./kiosk
kiosk-admin door replace shed
kiosk-admin rekey shed
kiosk-admin door remove shed
kiosk-admin door list
kiosk-admin group add cleaners
kiosk-admin group join cleaners Ann
kiosk-admin schedule set nights mon-fri 18:00-22:00
kiosk-admin door-group set outside front
kiosk-admin allow cleaners --door front --schedule nights
kiosk-admin holiday add 2099-12-25
kiosk-admin rules
kiosk-admin check Ann --door front --with hand --with card
kiosk-admin holiday remove 2099-12-25
kiosk-admin disallow cleaners --door front
kiosk-admin door-group remove outside
kiosk-admin schedule remove nights
kiosk-admin group leave cleaners Ann
kiosk-admin group remove cleaners
kiosk-admin remove-hand 'Walker 1' 1
kiosk-admin revoke 'Walker 2'
kiosk-admin consent withdraw --yes 'Walker 3'
kiosk-admin erase --yes 'Walker 4'
kiosk-admin pairing --door front --out pairing
kiosk-admin build --out bundle
kiosk pair pairing
kiosk install bundle
kiosk check-bundle
kiosk-admin door pair front
kiosk-admin push front
kiosk-admin status
kiosk-admin webhook
kiosk check-in
kiosk-admin door check-in output
kiosk-admin door events front
kiosk-admin events
kiosk-admin visits
kiosk-admin struggling
kiosk-admin keep-events
kiosk-admin visitor Grace --door front
kiosk-admin audit
kiosk-admin door config front
kiosk-admin backup --out backup --passphrase-file passphrase
kiosk-admin --site restored restore backup --passphrase-file passphrase
kiosk relay-off
kiosk bench
kiosk replay walk-up.mp4
"""
RUNNING_DOOR = """
kiosk status
kiosk doctor
kiosk events
kiosk events --person Ann
kiosk events --summary
kiosk report --out report.json
kiosk watch --count 1
kiosk snapshot door.jpg
kiosk send-pictures
kiosk unlock
kiosk lockdown
kiosk lockdown --end
kiosk block Ann
kiosk clear keypad
kiosk office-link --once
kiosk-admin unlock front
kiosk-admin lockdown front --end
"""
WITHOUT_A_SITE = """
kiosk-admin evaluate people --method door
kiosk-admin evaluate people --method msalbp-fcfnn
kiosk-admin evaluate people --method bsif-lda
kiosk-admin experiments people --only al-nima
kiosk-admin learn-filters --size 11 --bits 8 --out filters.npz
kiosk-admin demo
"""
# These exit 1 to say that the door is unhealthy, or would stay shut.
MAY_SAY_NO = ("kiosk-admin status", "kiosk status", "kiosk doctor", "kiosk-admin check")
# These last until they are stopped, or wait for a person, so only their help is timed.
ENDLESS = (
    "kiosk-admin sync",
    "kiosk run",
    "kiosk screen",
    "kiosk mqtt",
    "kiosk osdp",
    "kiosk osdp-pair",
    "kiosk record",
    "kiosk wiring-test",
    "kiosk-admin serve",
)
