openapi: 3.0.3
info: {title: Issue tracker, version: "1"}
servers:
  - url: https://tracker.example.com/v1
paths:
  /issues:
    get:
      responses:
        "200":
          description: The issues, newest first.
          content:
            application/json:
              schema:
                type: object
                required: [issues]
                properties:
                  issues:
                    type: array
                    items: {$ref: "#/components/schemas/issue"}
  /issues/{number}:
    get:
      parameters:
        - {name: number, in: path, required: true, schema: {type: integer}}
      responses:
        "200":
          description: One issue.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/issue"}
components:
  schemas:
    issue:
      type: object
      required: [number, title, state, assignee]
      properties:
        number: {type: integer, example: 42}
        title: {type: string, example: The kettle is slow}
        state: {type: string, enum: [open, closed, locked], example: open}
        assignee:
          type: object
          nullable: true
          required: [login]
          properties:
            login: {type: string, example: ada}
