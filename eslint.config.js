import js from '@eslint/js';
import globals from 'globals';

const PAGE = ['src/dsh_bridle/bundle/web/client.js', 'src/dsh_bridle/bundle/web/client/**'];

export default [
  { ignores: ['.venv*/', 'dist/', 'mutants/'] },
  js.configs.recommended,
  { ignores: PAGE, languageOptions: { globals: globals.node } },
  { files: PAGE, languageOptions: { globals: globals.browser } },
  {
    rules: {
      eqeqeq: 'error',
      'no-unused-vars': ['error', { argsIgnorePattern: '^_' }],
      'no-var': 'error',
      'prefer-const': 'error',
    },
  },
];
