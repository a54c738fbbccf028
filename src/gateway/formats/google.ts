import { asCount, asFields, isObject, asItems, type JsonObject, asText } from '../json.ts';
import type { BilledUsage } from '../prices.ts';
import { bytesWritten, type Format, splitInput } from './format.ts';

export const google: Format = {
  path: /^\/models\/(?<model>[\w.-]+):(generateContent|streamGenerateContent)$/,
  conversation: ['systemInstruction', 'system_instruction', 'contents'],
  keyHeaders: (key) => ({ 'x-goog-api-key': key }),
  tools: ({ tools }) => asItems(tools),
  isAgentsTool: (tool) => Object.keys(tool).every((kind) => /^function_?declarations$/i.test(kind)),

  read({ candidates, usageMetadata, promptFeedback, error }) {
    const answers = asItems(candidates).map(asFields);
    const isBlocked = asFields(promptFeedback).blockReason !== undefined;
    return {
      usage: isObject(usageMetadata) ? googleUsage(usageMetadata) : undefined,
      written: bytesWritten(answers.map(({ content }) => content)),
      isLast: isBlocked || answers.some(({ finishReason }) => asText(finishReason)),
      error,
    };
  },
};

function googleUsage(usage: JsonObject): BilledUsage {
  return {
    ...splitInput(asCount(usage.promptTokenCount), asCount(usage.cachedContentTokenCount), 0),
    output: asCount(usage.candidatesTokenCount) + asCount(usage.thoughtsTokenCount),
  };
}
