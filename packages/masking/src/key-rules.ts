import { lazy } from "./cache.ts";
import { CURSOR, SECRET } from "./markers.ts";
import { withoutAccents, wordSet, wordsOf } from "./words.ts";

/** Key names by class, in English and French, written without case, accents or separators. */
const NAMES: Record<string, string> = {
  secret: `password passwd passphrase passcode pass pat pwd pw secret token jwt bearer auth authorization
    credential creds cookie apikey accesskey secretkey privatekey privkey signingkey encryptionkey masterkey
    accountkey sharedkey clientkey appkey authkey licensekey licencekey subscriptionkey sessionkey sshkey
    servicekey functionskey functionkey rolekey maskkey ingestkey connectionstring connstr dsn otp totp pin pincode cvv cvc
    securitycode accesscode authcode authorizationcode verificationcode recoverycode backupcode mfacode
    otpcode facode codeverifier clientassertion samlresponse mnemonic seedphrase recoveryphrase
    securityanswer amzsignature googsignature csrf xsrf accesstokens apitokens authtokens refreshtokens
    motdepasse motsdepasse mdp jeton cleapi clefapi cledapi clesecrete clefsecrete cleprivee clefprivee
    cledacces codesecret codepin codeconfidentiel codedacces phrasesecrete phrasedepasse cryptogramme`,
  [CURSOR]: "pagetoken nexttoken continuationtoken paginationtoken synctoken progresstoken",
  session: "sessionid sessid jsessionid phpsessid sid",
  email: "email mail emailaddress mailaddress courriel adressemail adresseemail adressecourriel",
  phone: "phone telephone tel mobile cellphone fax msisdn portable",
  card: `pan ccn ccnumber ccnum cardnumber cardno cardnum creditcard debitcard
    cartebancaire cartebleue cartedecredit numerodecarte numerocarte`,
  iban: "iban",
  account: "bankaccount accountnumber routingnumber sortcode rib numerodecompte numerocompte comptebancaire",
  ssn: "ssn socialsecurity",
  nir: "nir securitesociale secu numeroinsee nss",
  national_id: `nationalid taxid taxpayerid itin passport driverlicense driverslicense drivinglicence
    passeport permisdeconduire numerofiscal cni cartedidentite`,
  ip: "ip ipaddress ipaddr remoteaddr remoteaddress forwardedfor adresseip",
  name: `firstname lastname middlename fullname givenname familyname surname forename maidenname nickname
    legalname birthname displayname username realname personname customername patientname employeename
    contactname holdername ownername authorname recipientname sendername cardholder accountholder fname lname
    nom prenom nomdefamille nomcomplet patronyme titulaire`,
  birthdate: `dob birthdate birthday dateofbirth birthyear yearofbirth born bornon birthplace placeofbirth
    naissance ddn neele`,
  address: `address addr street streetname postcode postalcode zipcode zip latitude longitude lat lng lon
    adresse rue codepostal domicile`,
};

/** Names that are recognised even when glued to a prefix, as in PGPASSWORD. */
const GLUED_SECRET =
  /(?:password|passwd|passphrase|secret|token|apikey|accesskey|secretkey|privatekey|motdepasse)$/;

/** Words after a name that leave its meaning alone: `phone_number`, `password_hash`, `address_line`. */
const qualifiers = wordSet(`value val number num no nr hash hashed str string text raw plain b base hex pem
  encoded encrypted header line list confirm confirmation repeat old new current v`);

/** Names that also count before other words, as French puts them: `nom_client`, `password_admin`. */
const leadingNames = wordSet(`password passwd passphrase secret apikey privatekey ssn iban phone dob birthdate
  motdepasse mdp jeton cleapi nom prenom adresse telephone tel courriel naissance`);

/** A key that ends in one of these describes the value instead of holding it: `password_length`. */
const descriptions =
  wordSet(`id ids name type kind count length size policy url uri file path dir at date time
  enabled required expires expiry ttl version format status arn ref model verified field reset manager error
  fichier dossier table colonne projet produit outil serveur`);

const builtInNames = lazy(() => {
  const classes = new Map<string, string>();
  for (const [valueClass, names] of Object.entries(NAMES)) {
    for (const name of names.split(/\s+/)) classes.set(name, valueClass);
  }
  return classes;
});

const MAX_KEY_CHARS = 96;

/** Lower case, with only letters and digits left, in any script. */
export function compactName(name: string): string {
  return withoutAccents(name)
    .toLowerCase()
    .replace(/[^a-z\d\u00c0-\uffff]/g, "");
}

/** Decides, by a key's name alone, the class that its value is masked as. */
export class KeyRules {
  private readonly extra: ReadonlyMap<string, string>;

  /** @param extra The user's own names, compacted, with their classes. */
  constructor(extra: ReadonlyMap<string, string>) {
    this.extra = extra;
  }

  classOf(key: string): string | undefined {
    const tail = key.slice(-MAX_KEY_CHARS);
    const words = wordsOf(tail);
    const own = this.extra.size > 0 ? this.extra.get(compactName(tail)) : undefined;
    return own ?? this.classOfEnding(words) ?? classOfLeadingName(words);
  }

  private classOfEnding(words: string[]): string | undefined {
    for (let end = words.length; end > 0; end--) {
      const whole = words.slice(0, end).join("");
      // The longest ending wins, so that `email_address` is an e-mail and no street address.
      for (let start = 0, offset = 0; start < end; offset += (words[start++] as string).length) {
        const found = this.classOfName(whole.slice(offset));
        if (found !== undefined) return found;
      }
      if (GLUED_SECRET.test(whole)) return SECRET;
      if (!qualifiers().has(words[end - 1] as string)) return undefined;
    }
    return undefined;
  }

  private classOfName(name: string): string | undefined {
    const names = builtInNames();
    const found =
      this.extra.get(name) ?? names.get(name) ?? names.get(name.replace(/(?:number|address)$/, ""));
    // `max_tokens` and its kind count a model's tokens.
    if (found !== undefined || !name.endsWith("s") || name === "tokens") return found;
    return names.get(name.slice(0, name.endsWith("sses") ? -2 : -1));
  }
}

function classOfLeadingName(words: string[]): string | undefined {
  if (words.length < 2 || descriptions().has(words.at(-1) as string)) return undefined;
  for (let start = 0; start < words.length - 1; start++) {
    let name = "";
    for (const word of words.slice(start, start + 3)) {
      name += word;
      if (leadingNames().has(name)) return builtInNames().get(name);
    }
  }
  return undefined;
}
