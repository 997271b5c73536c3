# The tools of `npm run test:python`. Python is the oldest that the package supports.
channels: [conda-forge]
dependencies:
  - python=3.10
  - httpx
  - pyjwt
  - openai-agents
  - hatchling
  - pip
  - ruff=0.16
  - mypy=1.20
  - pytest
  - pytest-asyncio
  # Agent Framework is not on conda-forge. With these it runs from its source, named in PYTHONPATH.
  - msgspec
  - opentelemetry-api
  - python-dotenv
