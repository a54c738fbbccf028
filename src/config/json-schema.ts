// JSON Schemas for editors, made from the schemas that read the files. They describe the usual spelling of each value.
import { z } from 'zod';
import { overrideSection } from './repositories-section.ts';
import { repositoryFileSchema } from './repository-file.ts';
import { runnerSchema, settingsSections } from './schema.ts';

type Json = Readonly<Record<string, unknown>>;

/** By the name of its file in `schemas/`. */
export function jsonSchemas(): Record<string, Json> {
  const $schema = 'http://json-schema.org/draft-07/schema#';
  const settings = describe(settingsSections('.'), true);
  const repositories = { type: ['object', 'null'], additionalProperties: describe(overrideSection, false) };
  const properties = { ...z.looseObject({}).parse(settings.properties), repositories };
  return {
    'settings.json': { $schema, title: "Steward's settings", ...settings, properties },
    'runner.json': { $schema, title: "A Steward runner's settings", ...describe(runnerSchema('.'), true) },
    'repository.json': { $schema, title: '.steward.yaml', ...describe(repositoryFileSchema(), true) },
  };
}

/** Zod's own conversion sees only the text that most values are read from. An override `requires` nothing. */
function describe(schema: z.core.$ZodType, requires: boolean): Json {
  const inner = (part: z.core.$ZodType): Json => describe(part, requires);
  const stated = z.globalRegistry.get(schema);
  if (stated?.type ?? stated?.enum) return stated;
  if (schema instanceof z.ZodPipe) {
    const read = inner(schema.in instanceof z.ZodTransform ? schema.out : schema.in);
    // A section that may be written as its main value alone.
    return stated?.orText ? { anyOf: [{ type: 'string' }, read] } : read;
  }
  if (
    schema instanceof z.ZodOptional ||
    schema instanceof z.ZodNullable ||
    schema instanceof z.ZodDefault ||
    schema instanceof z.ZodPrefault
  )
    return inner(schema.unwrap());
  if (schema instanceof z.ZodObject) {
    const fields = Object.entries<z.core.$ZodType>(schema.shape);
    const required = fields.flatMap(([name, field]) =>
      requires && !z.safeParse(field, undefined).success ? [name] : [],
    );
    const properties = Object.fromEntries(fields.map(([name, field]) => [name, inner(field)]));
    // YAML reads a section that has only comments as null.
    const type = required.length > 0 ? 'object' : ['object', 'null'];
    return { type, properties, ...(required.length > 0 && { required }), additionalProperties: false };
  }
  if (schema instanceof z.ZodRecord)
    return { type: ['object', 'null'], additionalProperties: inner(schema.valueType) };
  if (schema instanceof z.ZodArray) {
    const items = inner(schema.element);
    return { anyOf: [{ type: ['array', 'null'], items }, items] };
  }
  if (schema instanceof z.ZodUnion) return { anyOf: schema.options.map(inner) };
  if (schema instanceof z.ZodLiteral) return { enum: [...schema.values] };
  if (schema instanceof z.ZodString) return { ...stated, type: ['string', 'number', 'boolean'] };
  if (schema instanceof z.ZodUnknown) return {};
  throw new Error(
    `A setting of the kind ${schema._zod.def.type} has no JSON Schema. Add one in json-schema.ts.`,
  );
}
