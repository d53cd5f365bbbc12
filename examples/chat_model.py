"""A language model behind the usual chat-completions API, with only the standard library.

casino evaluate text:examples/chat_model.py:ask:url=ADDRESS,model=NAME greedy --deals 16 --records

ADDRESS is what comes before /chat/completions. Any key is read from the variable CHAT_API_KEY.
"""

import json
import os
import urllib.error
import urllib.request


def ask(prompt: str, url: str, model: str, **options: object) -> str:
    """Further settings of the spec, such as temperature=0.2, go into the request."""
    body = {"model": str(model), "messages": [{"role": "user", "content": prompt}], **options}
    request = urllib.request.Request(
        f"{url.rstrip('/')}/chat/completions",
        json.dumps(body).encode(),
        {"Content-Type": "application/json"},
    )
    if key := os.environ.get("CHAT_API_KEY", "").strip():
        request.add_unredirected_header("Authorization", f"Bearer {key}")
    try:
        with urllib.request.urlopen(request, timeout=3600) as response:
            return json.load(response)["choices"][0]["message"]["content"] or ""
    except urllib.error.HTTPError as error:  # its body says why
        raise RuntimeError(f"{error}: {error.read().decode(errors='replace')}") from None
