//! The curves and constants of each format, in fixed point. `tables.py` writes this file.

pub mod single {
    use crate::elementary::curve::Curve;

    /// The bits below the point.
    pub const PLACES: u32 = 28;
    /// π.
    pub const PI: u64 = 0x3243f6a9;
    /// 4 / π.
    pub const FOUR_OVER_PI: u64 = 0x145f306e;
    /// ∛2.
    pub const CUBE_ROOT_2: u64 = 0x1428a2fa;
    /// ∛4.
    pub const CUBE_ROOT_4: u64 = 0x1965fea5;
    /// atan t / t, for z = t².
    pub const ATAN: Curve<6> = Curve {
        alternates: true,
        rows: [
            [0x33ff, 0x12a1, 0x7ec, 0x3ce],
            [0x19f3e, 0xab25, 0x5244, 0x2c10],
            [0x9122b, 0x489e6, 0x2918b, 0x19568],
            [0x332f8e, 0x1fae6e, 0x1559d1, 0xf43b7],
            [0x155551f, 0x104b34b, 0xd0a4a0, 0xac8427],
            [0x10000000, 0xed63383, 0xded3d43, 0xd2fab40],
        ],
    };
    /// asin t / t, for z = 4t².
    pub const ASIN: Curve<4> = Curve {
        alternates: false,
        rows: [
            [0xc78, 0xef2, 0x1223, 0x1654],
            [0x13292, 0x157d7, 0x1847d, 0x1baa4],
            [0x2aaac4, 0x2d358b, 0x30125b, 0x335223],
            [0x10000000, 0x102be9ce, 0x105a8622, 0x108c2f1d],
        ],
    };
    /// 4 / π - v cot(v π / 4), for z = v².
    pub const COT: Curve<4> = Curve {
        alternates: false,
        rows: [
            [0xab0, 0xb62, 0xc21, 0xcf1],
            [0x2c15f, 0x2e16d, 0x3038e, 0x327ef],
            [0x10c152b, 0x111b80b, 0x1179d1b, 0x11dc8af],
            [0x0, 0x10ee13b, 0x2238614, 0x33e32df],
        ],
    };
    /// 2^z.
    pub const EXP2: Curve<5> = Curve {
        alternates: false,
        rows: [
            [0x2afa, 0x331c, 0x3cc8, 0x4848],
            [0x38a4a, 0x435c4, 0x501af, 0x5f430],
            [0x3d807e, 0x492376, 0x56fa13, 0x676ef9],
            [0x2c5c848, 0x34c1407, 0x3ebc8a9, 0x4a9b4f6],
            [0x10000000, 0x1306fe0a, 0x16a09e66, 0x1ae89f99],
        ],
    };
    /// (1 - e^-z) / z.
    pub const DECAY: Curve<5> = Curve {
        alternates: true,
        rows: [
            [0x1ec7, 0x1906, 0x145e, 0x109b],
            [0x2a7de, 0x22d22, 0x1c959, 0x1781f],
            [0x2aa9c5, 0x236940, 0x1d76b3, 0x1893d4],
            [0x1ffffeb, 0x1b228e2, 0x17179b5, 0x13b96e4],
            [0x10000000, 0xe2820c3, 0xc974d04, 0xb419507],
        ],
    };
    /// log₂(1 + f) / f, where 1 + f is 1 + z, or half that from 1.5 up.
    pub const LOG2: Curve<7> = Curve {
        alternates: true,
        rows: [
            [0x1a21, 0x791, 0x2f6, 0x13b],
            [0xd731, 0x46f1, 0x1f6d, 0xe7d],
            [0x48ae5, 0x1cce1, 0xf28d, 0x803d],
            [0x170f62, 0xb4450, 0x73631, 0x46b3a],
            [0x7b1b57, 0x4a4dc2, 0x3a86e9, 0x2985b9],
            [0x2e2a8e4, 0x2230bf9, 0x21b8835, 0x1b8de20],
            [0x17154765, 0x149a784c, 0x1a8ff972, 0x18a8980b],
        ],
    };
    /// 2 - ∛(1 + z).
    pub const CBRT: Curve<6> = Curve {
        alternates: true,
        rows: [
            [0x1215, 0x70e, 0x33a, 0x1a7],
            [0x9c03, 0x4683, 0x24a8, 0x1506],
            [0x3ed8a, 0x22bfd, 0x15657, 0xe31b],
            [0x1c709f, 0x139bd6, 0xe788e, 0xb3144],
            [0x1555544, 0x12626ee, 0x1047c6e, 0xeb0bd6],
            [0x10000000, 0xec3b7bf, 0xdaf401e, 0xcb80755],
        ],
    };
}

pub mod double {
    use crate::elementary::curve::Curve;

    /// The bits below the point.
    pub const PLACES: u32 = 60;
    /// π.
    pub const PI: u64 = 0x3243f6a8885a308d;
    /// 4 / π.
    pub const FOUR_OVER_PI: u64 = 0x145f306dc9c882a5;
    /// ∛2.
    pub const CUBE_ROOT_2: u64 = 0x1428a2f98d728ae2;
    /// ∛4.
    pub const CUBE_ROOT_4: u64 = 0x1965fea53d6e3c83;
    /// atan t / t, for z = t².
    pub const ATAN: Curve<13> = Curve {
        alternates: true,
        rows: [
            [0x293259c9, 0x3a117aa, 0x7b35c3, 0x15d84b],
            [0x1c0861f03, 0x2b717da2, 0x6481ff0, 0x134b8a4],
            [0xab67fb3f5, 0x13232d20d, 0x324bd0dd, 0xad594d1],
            [0x34738af21e, 0x70d3bd714, 0x15c20acb3, 0x564acdd5],
            [0xeff7973137, 0x27d7963b82, 0x92993444d, 0x2a3cf4903],
            [0x443cff1c2bf, 0xe1ca52ab8b, 0x3e2d5b739d, 0x14de2b25d6],
            [0x13b11614d93d, 0x51467cc3fc9, 0x1acfa563bc6, 0xa7b6b04889],
            [0x5d173e0bd8b1, 0x1df1dbb258c2, 0xbd42311bca1, 0x56293cf17f7],
            [0x1c71c70c24944, 0xb6671bfff9bf, 0x5637de9eed35, 0x2dadc475b39f],
            [0x924924911417f, 0x48f288ace7c89, 0x29367c5c83d06, 0x1962b8054596f],
            [0x333333333287df, 0x1faf79f815a227, 0x155a300bfb79fa, 0xf43debb53dce8],
            [0x15555555555538f, 0x104b35af2086d54, 0xd0a4a60cfd6ec1, 0xac8429139f904d],
            [0x1000000000000000, 0xed63382b0dda7b4, 0xded3d42dea065bd, 0xd2fab3f9a4faaf6],
        ],
    };
    /// asin t / t, for z = 4t².
    pub const ASIN: Curve<9> = Curve {
        alternates: false,
        rows: [
            [0x3c5997, 0x6436c9, 0xac7feb, 0x1357ff7],
            [0x379c901, 0x54dbbf0, 0x8529fcc, 0xd7bdd64],
            [0x472d7f12, 0x66667122, 0x97043481, 0xe5264091],
            [0x5ba1fae0b, 0x7bb57be38, 0xaa6f760be, 0xf056c1876],
            [0x7c71cbfa91, 0x9dca49a939, 0xcb4821e138, 0x10ab6dc9764],
            [0xb6db6da9433, 0xd9ed9aeb364, 0x106c23cf21af, 0x1410df59fde4],
            [0x1333333334462, 0x158a4c3099917, 0x18587d9947af1, 0x1bc04165bc3fd],
            [0x2aaaaaaaaaaa44, 0x2d356a64b785fc, 0x301230d85cae6c, 0x3351eb240f09c1],
            [0x1000000000000000, 0x102be9ce0b87cd1e, 0x105a8621feb16ae2, 0x108c2f1d638e4c1b],
        ],
    };
    /// 4 / π - v cot(v π / 4), for z = v².
    pub const COT: Curve<8> = Curve {
        alternates: false,
        rows: [
            [0xad900, 0xc5103, 0xe0346, 0xff9fe],
            [0x28afb62, 0x2d6cbe7, 0x32cdf31, 0x38ecc02],
            [0xa323e71a, 0xb34b8c3d, 0xc5593a21, 0xd98f564e],
            [0x28e8e7b85a, 0x2c403b9454, 0x2fecfa47c6, 0x33f943de79],
            [0xa5cd179b90c, 0xb0708d7239f, 0xbbf45302c26, 0xc86f001b7be],
            [0x2c190a7383910, 0x2e1a3178344bf, 0x303c8dffa3b4e, 0x3282e23ac0bd3],
            [0x10c152382d7366b, 0x111b80228950c0e, 0x1179d1204e80d94, 0x11dc8a536839ca5],
            [0x0, 0x10ee13a8a2a9c5d, 0x2238613c9844e43, 0x33e32dea92527a8],
        ],
    };
    /// 2^z.
    pub const EXP2: Curve<9> = Curve {
        alternates: false,
        rows: [
            [0x182f05a, 0x1cc2684, 0x22336d5, 0x28ac042],
            [0x3fbcb05a, 0x4bcbec2a, 0x5a23485f, 0x6b314a56],
            [0xa188563d3, 0xc0187e444, 0xe471091fa, 0x10faa104d0],
            [0x15d87dbc19a, 0x19faa1593c3, 0x1ee4fa11c7c, 0x24bd695994d],
            [0x276556eac295, 0x2ed98eb93ca8, 0x37b6d2ed10c7, 0x424173a270a7],
            [0x38d611ade9cb2, 0x43970bafb5e6b, 0x5060e7adf3d6e, 0x5f9633ab07057],
            [0x3d7f7bff05b2cc, 0x4922437c559a8f, 0x56f8a62b7c4567, 0x676d4774ab77e1],
            [0x2c5c85fdf473cfa, 0x34c14228e44f70c, 0x3ebc8ca6f571f88, 0x4a9b51d433b510f],
            [0x1000000000000000, 0x1306fe0a31b7152e, 0x16a09e667f3bcc91, 0x1ae89f995ad3ad5f],
        ],
    };
    /// (1 - e^-z) / z.
    pub const DECAY: Curve<9> = Curve {
        alternates: true,
        rows: [
            [0x2954d95, 0x21055e1, 0x1a654a0, 0x151c840],
            [0x677766b1, 0x52e0a616, 0x426d9df2, 0x35476e3a],
            [0xd00436493, 0xa735df810, 0x8683e9fc2, 0x6c4d41400],
            [0x16c1671e391, 0x126010d344b, 0xeda5bebf30, 0xc04aead1b2],
            [0x22222208640b, 0x1bbb45148757, 0x168f3df08e76, 0x12607b43cec4],
            [0x2aaaaaaa634b1, 0x22f64925e8878, 0x1cb2d665da180, 0x179997bc4f981],
            [0x2aaaaaaaaa50d8, 0x2369f965f27c75, 0x1d774972aad2db, 0x18944d10a010f5],
            [0x1fffffffffffdea, 0x1b228f350bae311, 0x17179c2ac4f772d, 0x13b96ee915f2661],
            [0x1000000000000000, 0xe2820c2a6fbea2f, 0xc974d039069f602, 0xb419506b010d5e4],
        ],
    };
    /// log₂(1 + f) / f, where 1 + f is 1 + z, or half that from 1.5 up.
    pub const LOG2: Curve<13> = Curve {
        alternates: true,
        rows: [
            [0x71d67df7, 0x9f25e6b, 0x162414f, 0x3ec087],
            [0x4d5637d5b, 0x76d120ff, 0x120e3dee, 0x3767954],
            [0x1d79b682b8, 0x34295f7c2, 0x907d2040, 0x1f16ad3d],
            [0x8fba55a9a2, 0x131fcea9a5, 0x3e744cb09, 0xf75be16c],
            [0x28de28cf0a0, 0x6b55fcedbc, 0x1a44fb64cd, 0x78e7d1658],
            [0xb8961197949, 0x25b23e38318, 0xb1fad49179, 0x3b9e00a67f],
            [0x34c285bd6780, 0xd6bce73af38, 0x4c91317538e, 0x1ddcefde16e],
            [0xf6383954bf28, 0x4df75ea9ff44, 0x21a93eb40df1, 0xf472f2216c6],
            [0x49ddb1168adbd, 0x1d13c9f885ab1, 0xf3f2cc07ef1d, 0x80bc5bf25f02],
            [0x17154764f5f44b, 0xb45ad6cfe9a14, 0x736a211707b91, 0x46b62a542345d],
            [0x7b1c2770e634ea, 0x4a4df2c5896b65, 0x3a86f92981bedf, 0x2985bebb5bfa5f],
            [0x2e2a8eca5705ad8, 0x2230bfadd7f8c2d, 0x21b88355c7ccfa4, 0x1b8de1fbb21a6d7],
            [0x171547652b82fe17, 0x149a784bcd1b8afe, 0x1a8ff971810a5e18, 0x18a8980abfbd3266],
        ],
    };
    /// 2 - ∛(1 + z).
    pub const CBRT: Curve<13> = Curve {
        alternates: true,
        rows: [
            [0x9ce00d5, 0xeeb25f, 0x21c4b2, 0x6554f],
            [0x6c6f10bc, 0xb5c81ca, 0x1c177d7, 0x5b6ca3],
            [0x2a7dcb855, 0x525cc2be, 0xe7e9edb, 0x350a149],
            [0xd7b6eaf67, 0x1f8ffdce7, 0x68918849, 0x1b9104e8],
            [0x40a25b3336, 0xbb4704f0f, 0x2e5192554, 0xe361dd6e],
            [0x13735ffe0d4, 0x46522e479c, 0x14db3d6822, 0x776a2eb27],
            [0x6023adaa663, 0x1b261ad2871, 0x9a96d9ca4e, 0x4089b26e66],
            [0x1ee70f6c123f, 0xae877e80fea, 0x4a88c4523b8, 0x244d760fd10],
            [0xa88f4659aaec, 0x4a5f8f8a2e73, 0x261d35f9617f, 0x15a865010adc],
            [0x3f35ba77d2411, 0x22dccb4ae2d42, 0x15706e5c93737, 0xe368248bd814],
            [0x1c71c71c719fba, 0x139c325a229eea, 0xe78b0e4e3f557, 0xb3153661550d3],
            [0x1555555555554ed, 0x12626f348077cb0, 0x1047c701807467f, 0xeb0bd75fbfa282],
            [0x1000000000000000, 0xec3b7bec78fb135, 0xdaf401e4f7d0b06, 0xcb807552547ab5a],
        ],
    };
}
