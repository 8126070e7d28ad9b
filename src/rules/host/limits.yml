# What hosts and model APIs want by default, under the rule that checks it. As of 2026-12.
# After a change, renew the table in docs/hosts.md (`explain --hosts`) and docs/rules.md (`explain --all`).
#
# evidence: documented (by the vendor, or in its SDK's types), source (read in the host's code) or reported.
# rare:     why few users meet the limit. A finding that breaks only such limits is a note.

HOST-001:
  - {host: OpenAI Chat Completions, wants: {at-most: 64}, evidence: documented, source: &openai "`FunctionDefinition` in the `openai` SDK"}
  - {host: Bedrock Converse, wants: {at-most: 64}, evidence: documented, source: &bedrock "the `bedrock-runtime` model in `botocore`"}
  - {host: Gemini API, wants: {at-most: 128}, evidence: documented, source: &gemini "`types.py` in the `google-genai` SDK"}
  - {host: Claude apps, wants: {at-most: 64}, evidence: reported, source: "hostinger/api-mcp-server#49"}
  - {host: Anthropic API, wants: {at-most: 128}, evidence: reported, source: &anthropic-name "its error text, in github/copilot-cli#2581"}

HOST-002:
  - {host: OpenAI API, wants: {matching: "^[a-zA-Z0-9_-]+$"}, evidence: documented, source: *openai}
  - {host: Bedrock Converse, wants: {matching: "^[a-zA-Z0-9_-]+$"}, evidence: documented, source: *bedrock}
  - {host: Gemini API, wants: {matching: "^[a-zA-Z_][a-zA-Z0-9_.:-]*$"}, evidence: documented, source: *gemini}
  - {host: Anthropic API, wants: {matching: "^[a-zA-Z0-9_-]+$"}, evidence: reported, source: *anthropic-name}

HOST-003:
  - {host: Anthropic API, wants: unique-names, evidence: reported, source: "kesslerio/attio-mcp-server#284"}

HOST-004:
  - host: VS Code
    wants: {items: {except-under: [$defs, definitions, prefixItems], in-type-lists: false, not-false: true}}
    evidence: source
    source: &vscode "`toolSchemaNormalizer.ts` in microsoft/vscode-copilot-chat"
  - host: OpenAI API
    wants: {items: {except-under: [not, if], in-type-lists: true, not-false: false}}
    evidence: reported
    source: "mark3labs/mcphost#35"

HOST-005:
  - {host: Anthropic API, wants: {none-at-root: [anyOf, oneOf, allOf]}, evidence: reported, source: "makenotion/notion-mcp-server#340"}
  - {host: OpenAI API, wants: {none-at-root: [anyOf, oneOf, allOf, enum, not]}, evidence: reported, source: "langchain-ai/langchainjs#9804"}

HOST-006:
  - {host: Anthropic API, wants: {matching: "^[a-zA-Z0-9_.-]{1,64}$"}, evidence: reported, source: "twilio-labs/mcp#49"}
  - host: Gemini API
    wants: {matching: "^[a-zA-Z_][a-zA-Z0-9_]{0,63}$"}
    evidence: documented
    source: *gemini
    rare: &older "but only in its older `parameters` field"

HOST-007:
  - {host: Bedrock Converse, wants: some-text, evidence: documented, source: *bedrock}

HOST-008:
  - {host: VS Code, wants: {some-choice: {except-under: [$defs, prefixItems]}}, evidence: source, source: *vscode}
  - {host: Gemini API, wants: string-choices, evidence: documented, source: *gemini, rare: *older}
  - {host: Gemini API, wants: no-empty-choice, evidence: reported, source: "sbroenne/mcp-server-excel#607", rare: *older}

HOST-009:
  - {host: Anthropic API, wants: dialect2020, evidence: reported, source: "kintone/mcp-server#553"}

HOST-010:
  - host: Anthropic API
    wants: {image-types: [image/png, image/jpeg, image/gif, image/webp]}
    evidence: documented
    source: "`Base64ImageSourceParam` in the `anthropic` SDK"
  - {host: Bedrock Converse, wants: {image-types: [image/png, image/jpeg, image/gif, image/webp]}, evidence: documented, source: *bedrock}
  - host: Gemini API
    wants: {image-types: [image/png, image/jpeg, image/webp, image/heic, image/heif]}
    evidence: documented
    source: Google's page "Image understanding"
    rare: but its Interactions API also takes GIF, BMP and TIFF
  - {host: OpenAI API, wants: {image-types: [image/png, image/jpeg, image/gif, image/webp]}, evidence: reported, source: "openai/codex#7459"}
  - {host: Anthropic API, wants: true-image-type, evidence: reported, source: "llmsresearch/paperbanana#58"}

HOST-011:
  - {host: OpenAI API, wants: properties, evidence: reported, source: "openai/openai-agents-python#454", rare: "but most hosts add it"}
