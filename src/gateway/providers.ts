/** Anthropic Messages, OpenAI Chat Completions, OpenAI Responses, or Google's generateContent. */
export type WireFormat = 'anthropic' | 'chat' | 'responses' | 'google';

export interface Provider {
  /** The variable that holds its key. */
  readonly key: string;
  readonly baseUrl: string;
  readonly format: WireFormat;
  /** Where it serves the models that take another format. */
  readonly otherFormats?: Readonly<Partial<Record<WireFormat, string>>>;
  /** Those models, by their names. */
  readonly formatOfModel?: readonly (readonly [RegExp, WireFormat])[];
  /** Its streams always state their usage, and it may reject the option that asks for it. */
  readonly statesUsageUnasked?: boolean;
}

const zen = 'https://opencode.ai/inference';

/** By OpenCode's names, with the addresses and formats that the bundled OpenCode has for them. */
export const providers: ReadonlyMap<string, Provider> = new Map(
  Object.entries<Provider>({
    anthropic: { key: 'ANTHROPIC_API_KEY', baseUrl: 'https://api.anthropic.com/v1', format: 'anthropic' },
    cerebras: {
      key: 'CEREBRAS_API_KEY',
      baseUrl: 'https://api.cerebras.ai/v1',
      format: 'chat',
      statesUsageUnasked: true,
    },
    deepseek: { key: 'DEEPSEEK_API_KEY', baseUrl: 'https://api.deepseek.com', format: 'chat' },
    google: {
      key: 'GOOGLE_GENERATIVE_AI_API_KEY',
      baseUrl: 'https://generativelanguage.googleapis.com/v1beta',
      format: 'google',
    },
    groq: { key: 'GROQ_API_KEY', baseUrl: 'https://api.groq.com/openai/v1', format: 'chat' },
    mistral: {
      key: 'MISTRAL_API_KEY',
      baseUrl: 'https://api.mistral.ai/v1',
      format: 'chat',
      statesUsageUnasked: true,
    },
    moonshotai: { key: 'MOONSHOT_API_KEY', baseUrl: 'https://api.moonshot.ai/v1', format: 'chat' },
    openai: { key: 'OPENAI_API_KEY', baseUrl: 'https://api.openai.com/v1', format: 'responses' },
    opencode: {
      key: 'OPENCODE_API_KEY',
      baseUrl: `${zen}/openai/v1`,
      format: 'chat',
      otherFormats: {
        responses: `${zen}/openai/v1`,
        anthropic: `${zen}/anthropic/v1`,
        google: `${zen}/google/v1beta`,
        chat: `${zen}/openai/v1`,
      },
      formatOfModel: [
        [/^(claude|qwen.*-(plus|flash))/, 'anthropic'],
        [/^gemini/, 'google'],
        [/^(gpt|grok|muse)/, 'responses'],
      ],
    },
    openrouter: { key: 'OPENROUTER_API_KEY', baseUrl: 'https://openrouter.ai/api/v1', format: 'chat' },
    xai: { key: 'XAI_API_KEY', baseUrl: 'https://api.x.ai/v1', format: 'responses' },
    zai: { key: 'ZHIPU_API_KEY', baseUrl: 'https://api.z.ai/api/paas/v4', format: 'chat' },
  }),
);
