"""JavaScript and TypeScript, tested by `node --test`, Jest or Vitest."""
