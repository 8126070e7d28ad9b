rules:
  unpinned-uses:
    config:
      policies:
        # The examples cannot know the commit of the release that they ship in.
        OWNER/mcpvouch: ref-pin
        "*": hash-pin
  self-repository:
    # That job tests what `uses: ./` does, which is to build from source. actionlint also refuses `$/`.
    ignore: [ci.yml]
