"""The command that serves the page for a display at the door."""

import click

from kiosk.config import load_config

app = click.Group()


@app.command()
@click.option(
    "--port",
    type=click.IntRange(min=0, max=65535),
    help="In place of `screen.port`. 0 takes a free one.",
)
@click.pass_context
def screen(context: click.Context, port: int | None) -> None:
    """Serve the full-screen page that guides the person at the door.

    It prints the page's address, and listens on this machine only.

    Example: kiosk screen --port 8080
    """
    from kiosk.screen.server import open_port, serve
    from kiosk.screen.wording import load_words

    config = load_config(context.obj)
    words = load_words(config.screen)
    with open_port(config.screen.port if port is None else port) as listener:
        click.echo(f"http://127.0.0.1:{listener.getsockname()[1]}/")
        serve(config, words, listener)
