import type { Schemas } from "@/api";

export type Kind = Schemas["Provider"]["kind"];

export const KINDS: Record<Kind, string> = {
  ollama: "Ollama",
  "openai-compatible": "OpenAI-compatible",
  anthropic: "Anthropic",
};

export const ENDPOINTS: Record<Kind, string> = {
  ollama: "http://127.0.0.1:11434",
  "openai-compatible": "https://api.openai.com/v1",
  anthropic: "https://api.anthropic.com",
};
