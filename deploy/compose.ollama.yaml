# Adds a local language model. After the first start: docker compose exec ollama ollama pull MODEL
x-model: &model
  environment:
    ONRECORD_LLMS: '[{"model": "${OLLAMA_MODEL:?set it in .env}", "url": "http://ollama:11434", "local": true}]'

services:
  api: *model
  worker: *model
  ollama:
    image: ollama/ollama:0.31.2
    restart: unless-stopped
    environment:
      OLLAMA_NO_CLOUD: "1"
    volumes: ["ollama:/root/.ollama"]

volumes:
  ollama:
