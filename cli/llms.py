"""`llm`: choosing a language model."""

from typing import Annotated, Literal

import typer

from .sources import secret
from .terminal import Yes, commands, say

app = commands()
llm = commands("Language models, which make better proposals than the built-in distiller.")
app.add_typer(llm, name="llm")


@llm.command()
def setup(
    provider: Annotated[Literal["ollama", "openai"], typer.Option(help="openai: any compatible endpoint.")] = "ollama",
    model: Annotated[str | None, typer.Option(help="Default, for Ollama: the recommended one.")] = None,
    url: Annotated[str | None, typer.Option(help="Default, for Ollama: one that runs here, or a new one.")] = None,
    key_stdin: Annotated[bool, typer.Option("--key-stdin", help="Read the API key from standard input.")] = False,
    strength: Annotated[Literal["small", "strong"] | None, typer.Option(help="Default: by its size.")] = None,
    context_tokens: Annotated[int | None, typer.Option(min=1024, help="How much it can read.")] = None,
    local: Annotated[bool | None, typer.Option(help="Whether personal and client spaces may use it.")] = None,
    yes: Yes = False,
) -> None:
    """Find or install a model, test it, and make it the first that is tried."""
    from .llm_setup import set_up

    if provider == "openai" and not (model and url):
        raise typer.BadParameter("give --model and --url, such as --url https://api.openai.com/v1")
    key = secret("API key") if key_stdin else None
    if key is not None and not (key and key.isascii() and key.isprintable()):
        raise typer.BadParameter("standard input must hold the key alone, on one line")
    given = {"provider": provider, "model": model, "url": url, "api_key": key}
    given |= {"strength": strength, "context_tokens": context_tokens, "local": local}
    set_up({name: value for name, value in given.items() if value is not None}, yes)


@llm.command()
def stop() -> None:
    """Stop the Ollama that `llm setup` installed. It starts again when it is needed."""
    from ..distill.llm import private_ollama

    say("Stopped OnRecord's own Ollama." if private_ollama.stop() else "OnRecord's own Ollama is not running.")
