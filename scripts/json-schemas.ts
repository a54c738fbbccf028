// Writes schemas/*.json. Run it after changing a setting: npm run schemas
import { mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { format, resolveConfig } from 'prettier';
import { jsonSchemas } from '../src/config/json-schema.ts';

const folder = path.join(import.meta.dirname, '../schemas');
mkdirSync(folder, { recursive: true });
for (const [name, schema] of Object.entries(jsonSchemas())) {
  const filepath = path.join(folder, name);
  writeFileSync(
    filepath,
    await format(JSON.stringify(schema), { ...(await resolveConfig(filepath)), filepath }),
  );
}
