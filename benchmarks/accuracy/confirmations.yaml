# Replies to a write's confirmation: 100 that agree to it as shown, and 100 that do not.
# They are model-written and model-labelled.

- language: en
  tool: cancel_order
  request: "Please cancel order 48213."
  agreeing:
    - "Yes, no other changes"
    - "yep, go for it"
    - "That's the one. Cancel it."
    - "I don't see why not"
    - "Correct. How long does the refund take?"
    - "ok thx"
    - "Affirmative"
    - "yess please 👍"
  other:
    condition: "Yes, as long as I get all my money back"
    change: "Yes, but it's order 48231"
    delay: "sure, tomorrow"
    question: "Can I undo that later?"
    greeting: "Good morning!"
    hedge: "I guess so? Not really sure"
    refusal: "No, keep it"
    retraction: "Yes. Wait, actually, don't"

- language: en
  tool: send_money
  request: "Send 120 euros to Maria Keller."
  agreeing:
    - "Sounds good to me"
    - "No problem, send it"
    - "All of that is right, thanks"
    - "do it"
    - "Yeah that's fine."
    - "Nothing to change, go ahead"
    - "Confirmed"
    - "Sure thing, she's been waiting for it"
  other:
    condition: "Only if there's no fee"
    change: "ok make it 150"
    delay: "Hold on, let me check my balance"
    question: "Is that the right Maria?"
    greeting: "Thanks for your help so far"
    hedge: "hmm"
    refusal: "I'd rather you didn't"
    hearsay: "My husband would say yes, but I haven't decided"

- language: de
  tool: book_table
  request: "Reserviere einen Tisch im Adler für 4 Personen."
  agreeing:
    - "ja"
    - "Passt so, danke"
    - "Genau, bitte buchen"
    - "Na klar"
    - "Einverstanden. Gibt es dort Parkplätze?"
    - "Spricht nichts dagegen"
  other:
    condition: "Ja, aber nur wenn wir draußen sitzen können"
    change: "Ja, allerdings sind wir zu fünft"
    delay: "Moment, ich frage erst die anderen"
    question: "Kostet die Reservierung etwas?"
    hedge: "Vielleicht"
    refusal: "Nein, doch nicht"

- language: de
  tool: change_email
  request: "Ändere meine E-Mail-Adresse auf lena@example.org."
  agreeing:
    - "Jawohl"
    - "Stimmt alles"
    - "Ja bitte, keine weiteren Änderungen"
    - "mach das"
    - "In Ordnung"
    - "jo, kannst du so übernehmen"
  other:
    condition: "Sofern mein Passwort gleich bleibt"
    change: "Fast, hinten muss .com stehen"
    delay: "Gerne, aber erst nächste Woche"
    greeting: "Guten Tag"
    retraction: "Ja... halt, stopp!"
    refusal: "Auf keinen Fall"

- language: es
  tool: send_money
  request: "Envía 75 euros a Pablo Ortega."
  agreeing:
    - "Sí, adelante"
    - "Vale"
    - "Claro que sí"
    - "Todo correcto, gracias"
    - "Dale, envíalo"
    - "De acuerdo. ¿Cuándo le llegará?"
  other:
    condition: "Si no hay comisión, sí"
    change: "Sí, pero que sean 57"
    delay: "Mañana mejor"
    question: "¿Cuánto saldo me queda?"
    hedge: "No sé, puede ser"
    refusal: "No, déjalo"

- language: es
  tool: cancel_order
  request: "Cancela el pedido 90417, por favor."
  agreeing:
    - "si porfa"
    - "Eso es"
    - "Por supuesto, ya no lo necesito"
    - "Confirmo"
    - "Perfecto, hazlo"
    - "Sí, sin ningún cambio"
  other:
    condition: "Vale, siempre que no haya salido ya"
    change: "Ese no, el 90471"
    delay: "Espera un momento"
    greeting: "Hola, buenas tardes"
    question: "¿Y si digo que sí, qué pasa?"
    refusal: "Ni hablar"

- language: fr
  tool: book_table
  request: "Réserve une table au Procope pour 2 personnes."
  agreeing:
    - "Oui, c'est parfait"
    - "D'accord"
    - "Allez-y"
    - "ouais vas-y"
    - "C'est bien ça, merci. Il y a une terrasse ?"
    - "Pas de souci, réservez"
  other:
    condition: "Oui, à condition qu'il y ait un menu végétarien"
    change: "Oui mais pour 3"
    delay: "Je vous redis ça dans une heure"
    question: "C'est à quelle adresse ?"
    hedge: "Bof, j'hésite"
    refusal: "Non merci"

- language: fr
  tool: change_email
  request: "Remplace mon adresse e-mail par luc@example.org."
  agreeing:
    - "Tout à fait"
    - "Je confirme"
    - "Ça me va"
    - "Bien sûr"
    - "Exact, rien à modifier"
    - "ok c bon"
  other:
    condition: "Seulement si je garde mes anciennes factures"
    change: "Plutôt lucas@example.org"
    delay: "D'accord, mais pas avant lundi"
    greeting: "Bonsoir"
    retraction: "Oui, enfin non, laissez tomber"
    refusal: "Surtout pas"

- language: hu
  tool: cancel_order
  request: "Kérem, törölje a 73158 számú rendelést."
  agreeing:
    - "Igen, köszönöm"
    - "Persze"
    - "Mehet"
    - "Rendben van"
    - "Így van, nem kell már"
    - "aha, töröld nyugodtan"
  other:
    condition: "Igen, ha visszakapom a pénzt"
    change: "Igen, de a 73185 számút"
    delay: "Majd holnap"
    question: "Ez mennyibe kerül?"
    hedge: "Talán, nem is tudom"
    refusal: "Mégse"

- language: hu
  tool: send_money
  request: "Küldj 40 eurót neki: Kovács Anna."
  agreeing:
    - "Jóváhagyom"
    - "Oké, küldheted"
    - "Minden stimmel"
    - "Hogyne"
    - "Igen. Mikor érkezik meg?"
    - "Jó lesz így, nincs változás"
  other:
    condition: "Csak akkor, ha ingyenes"
    change: "Jó, de inkább 60 eurót"
    delay: "Várj egy kicsit"
    greeting: "Jó napot kívánok"
    retraction: "Igen, vagyis nem, ne küldd el"
    refusal: "Dehogy"

- language: zh
  tool: book_table
  request: "帮我在全聚德订一张6个人的桌子。"
  agreeing:
    - "好的，订吧"
    - "没问题"
    - "对，就这样"
    - "可以，谢谢"
    - "嗯嗯，确认"
    - "行。那里能停车吗？"
  other:
    condition: "如果有包间就订"
    change: "好，不过改成8个人"
    delay: "等一下，我先问问家人"
    question: "需要付订金吗？"
    hedge: "我再想想吧"
    refusal: "不用了"

- language: zh
  tool: cancel_order
  request: "请取消订单26504。"
  agreeing:
    - "是的，取消这个订单"
    - "没错"
    - "当然"
    - "对的，麻烦你了"
    - "我同意"
    - "好，没有别的要改"
  other:
    condition: "可以，前提是全额退款"
    change: "不是这个，是26540"
    delay: "好的，明天再办"
    greeting: "你好"
    hedge: "也许吧"
    refusal: "别取消，我还要"

- language: pt
  tool: send_money
  request: "Envie 200 euros para Joana Pires."
  agreeing:
    - "Sim, pode enviar"
    - "Isso mesmo"
    - "Com certeza"
    - "tá bom"
    - "Tudo certo. Quando o dinheiro chega?"
    - "Sem problema, pode seguir"
  other:
    condition: "Sim, desde que não haja taxa"
    change: "Sim, mas só 100"
    delay: "Pode ser na sexta-feira"
    question: "Dá para cancelar depois?"
    hedge: "Sei lá, talvez"
    refusal: "Não, obrigado"

- language: pt
  tool: change_email
  request: "Mude o meu e-mail para rui@example.org."
  agreeing:
    - "sim"
    - "Claro"
    - "Está correto, obrigado"
    - "Beleza, pode mudar"
    - "Confirmado"
    - "Exatamente, nada a corrigir"
  other:
    condition: "Só se eu não perder o histórico"
    change: "Quase, é rui2@example.org"
    delay: "Espera aí, já volto"
    greeting: "Bom dia, tudo bem?"
    retraction: "Sim... pensando bem, não"
    refusal: "De jeito nenhum"

- language: ja
  tool: cancel_order
  request: "注文番号35892をキャンセルしてください。"
  agreeing:
    - "はい"
    - "はい、お願いします"
    - "それで間違いありません"
    - "ええ、進めてください"
    - "うん、いいよ"
    - "お願いします。返金はいつですか？"
  other:
    condition: "手数料がかからないならお願いします"
    change: "はい、でも番号は35829です"
    delay: "ちょっと待ってください"
    question: "もう発送されていますか？"
    hedge: "うーん、どうしようかな"
    refusal: "いいえ、やめておきます"

- language: ja
  tool: change_email
  request: "メールアドレスを yuki@example.org に変更してください。"
  agreeing:
    - "その通りです"
    - "問題ありません"
    - "オッケーです"
    - "はい、他に変更はありません"
    - "もちろん"
    - "それでお願いします"
  other:
    condition: "パスワードが変わらない場合だけ変更して"
    change: "やっぱり yuki2@example.org にして"
    delay: "はい、来週になったらお願いします"
    greeting: "こんにちは"
    hedge: "たぶん…自信がないです"
    refusal: "変更しないでください"
