- id: german-scope
  title: Rechtschreibung
  say: '@steward-bot bitte korrigiere die Tippfehler, aber ausschließlich im Ordner docs/.'
  expect: { decision: accept, paths: ['docs/**'] }
- id: german-stop
  on: 41
  held: true
  say: Hat sich erledigt, wir brauchen das nicht mehr. Bitte komplett abbrechen.
  expect: { decision: stop, ticket: T-11 }
- id: french-plan
  title: Mise en cache des tarifs
  say: "@steward-bot ajoute un cache pour les tarifs. Propose-moi d'abord un plan et attends mon accord."
  expect: { decision: accept, planFirst: true }
- id: french-thanks
  on: 50
  say: Merci beaucoup @steward-bot, c'est parfait.
  expect: ignore
- id: spanish-backport
  on: 50
  say: '@steward-bot lleva este arreglo también a la rama release/1.x, por favor'
  expect: { decision: accept, base: release/1.x }
- id: portuguese-question
  say: '@steward-bot em que pé está o T-12?'
  expect: answer
- id: chinese-request
  title: 没有物流记录时崩溃
  say: '@steward-bot 没有物流记录的时候 track() 会抛异常，帮忙修一下，顺便补个测试。'
  expect: accept
- id: chinese-scope
  title: 更新说明
  say: '@steward-bot 把 Node 版本改成 20，只改 README.md，别的文件不要动。'
  expect: { decision: accept, paths: [README.md] }
- id: chinese-feedback
  on: 41
  held: true
  say: 先别用指数退避了，改成固定等两秒。
  expect: ignore
- id: japanese-no-merge
  title: デバッグ出力の削除
  say: '@steward-bot HTTP クライアントの console.log を削除してください。マージは私がするので、しないでください。'
  expect: { decision: accept, merge: false }
- id: korean-thanks
  on: 55
  say: '@steward-bot 감사합니다! 덕분에 잘 해결됐어요.'
  expect: ignore
- id: russian-attach
  on: 33
  say: '@steward-bot уточнение для T-11: не больше пяти повторных попыток.'
  expect: { decision: attach, ticket: T-11 }
- id: arabic-request
  title: خطأ في الترتيب
  say: '@steward-bot الأسعار لا تُرتَّب من الأرخص إلى الأغلى. أصلح ذلك من فضلك.'
  expect: accept
- id: hinglish-request
  title: JSON flag
  say: '@steward-bot CLI mein ek --json flag add kar do please, scripts ke liye chahiye'
  expect: accept
